/* A request under /fs/ on its way through the tree: its one call at a time, its streamed reply, and its early end. */
#include "fs/web/internal.h"
#include "grader/core/request.h"

void visit_abandon_hold(Visit *visit, bool too_big)
{
    g_autoptr(GError) fault = NULL;
    if (too_big)
        request_too_big(tree_leaf(visit->path), visit->limit, &fault);
    else
        fail(&fault, ERROR_INVALID, "Its upload was broken off, so it may be cut short. Submit it again.");
    tree_release(&visit->hold, fault);
}

/* A stream of events may end anywhere. Any other must not look whole when it is not. */
static void visit_fail(Visit *visit, const GError *error)
{
    if (!visit->streaming)
        http_reply_error(visit->request, error);
    else if (visit->subscriber)
        http_end(visit->request);
    else
        http_abort(visit->request);
}

static void answered(TreeCall *call, void *user)
{
    Visit *visit = user;
    visit->call = NULL;
    if (call->error || (visit->left && visit->streaming))
        visit_fail(visit, call->error);
    else
        visit->step(visit, call);
}

TreeCall *visit_call(Visit *visit, TreeOp op, Step step)
{
    visit->step = step;
    return visit->call = tree_call_new(op, http_caller(visit->request), visit->path, answered, visit);
}

void visit_start(Visit *visit)
{
    tree_start(visit->door->tree, visit->call);
}

void visit_leave(Visit *visit)
{
    visit->left = true;
    if (visit->call) {
        tree_cancel(visit->call);
        return;
    }
    const GError *failure = http_failure(visit->request);
    if (visit->hold && !http_server_is_stopping(visit->door->server))
        visit_abandon_hold(visit, failure && error_code(failure) == ERROR_TOO_BIG);
    visit_fail(visit, failure);
}

void visit_resume(Visit *visit)
{
    if (!visit->call)
        visit->more(visit);
}

static void drained(HttpRequest *request, void *visit)
{
    visit_resume(visit);
}

void visit_stream(Visit *visit, unsigned status, const char *type, gint64 size, void (*more)(Visit *visit))
{
    visit->streaming = true;
    visit->more = more;
    if (more)
        http_on_drain(visit->request, drained, visit);
    http_stream_sized(visit->request, status, type, size, G_MAXINT64);
}

bool visit_write(Visit *visit, GBytes *data)
{
    bool written = http_write(visit->request, data);
    g_bytes_unref(data);
    if (!written)
        http_end(visit->request);
    return written;
}
