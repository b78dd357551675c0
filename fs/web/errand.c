/* An errand's steps, and its early end. */
#include "fs/web/errand.h"

#include "grader/base/units.h"

void errand_fail(Errand *errand, const GError *error)
{
    if (errand->kind->refuse)
        errand->kind->refuse(errand, error);
    else
        http_reply_error(errand->request, error);
}

void errand_refuse(Errand *errand, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(GRADEFS_ERROR, code, format, arguments);
    va_end(arguments);
    errand_fail(errand, error);
}

bool errand_has_ended(Errand *errand)
{
    if (!errand->left)
        return false;
    errand_fail(errand, http_failure(errand->request));
    return true;
}

static void errand_free(void *data)
{
    Errand *errand = data;
    if (errand->kind->clear)
        errand->kind->clear(errand);
    g_clear_error(&errand->error);
    g_free(errand);
}

static void left(HttpRequest *request, void *data)
{
    Errand *errand = data;
    errand->left = true;
    if (errand->call)
        tree_cancel(errand->call);
    else if (!errand->is_offloaded)
        errand_has_ended(errand);
}

void *errand_new(const ErrandKind *kind, HttpServer *server, Tree *tree, HttpRequest *request)
{
    Errand *errand = g_malloc0(kind->size);
    *errand = (Errand){kind, server, tree, request};
    http_set_state(request, errand, errand_free);
    http_on_leave(request, left, errand);
    return errand;
}

static void answered(TreeCall *call, void *data)
{
    Errand *errand = data;
    errand->call = NULL;
    bool too_big = !call->error && errand->limit && call->stat.size > errand->limit;
    if (too_big) {
        g_autofree char *limit = size_text(errand->limit);
        fail(&call->error, ERROR_TOO_BIG, "That file is larger than %s. Fetch it from /fs/ instead.", limit);
    }
    if (call->error && !errand->step_takes_failure)
        errand_fail(errand, call->error);
    else
        errand->step(errand, call);
}

TreeCall *errand_call(Errand *errand, TreeOp op, const char *path, ErrandStep step)
{
    errand->step = step;
    errand->limit = 0;
    errand->step_takes_failure = false;
    errand->call = tree_call_new(op, http_caller(errand->request), path, answered, errand);
    return errand->call;
}

void errand_start(Errand *errand)
{
    if (errand->left)
        tree_finish_with(errand->call, http_failure(errand->request));
    else
        tree_start(errand->tree, errand->call);
}

void errand_read(Errand *errand, const char *path, gint64 limit, ErrandStep step)
{
    errand_call(errand, TREE_READ, path, step)->size = limit;
    errand->limit = limit;
    errand_start(errand);
}

static void do_work(void *data)
{
    Errand *errand = data;
    errand->work(errand);
}

static void work_done(void *data)
{
    Errand *errand = data;
    errand->is_offloaded = false;
    if (errand->error)
        errand_fail(errand, errand->error);
    else if (!errand_has_ended(errand))
        errand->then(errand);
}

void errand_offload(Errand *errand, ErrandWork work, ErrandWork then)
{
    errand->is_offloaded = true;
    errand->work = work;
    errand->then = then;
    http_offload(errand->server, do_work, work_done, errand);
}
