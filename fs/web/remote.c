/* Calls on a tree as requests under /fs/, in an order that programs can rely on. */
#include "fs/web/remote.h"

#include "fs/web/link.h"
#include "fs/web/wire.h"
#include "grader/base/digest.h"
#include "grader/base/share.h"
#include "grader/base/units.h"

/* Any signal interrupts a call. Cutting one that is about to succeed would leave its outcome unknown. */
#define GRACE_MS 2000

/* A larger drop does not hold up the whole mount. Its hold still makes wait/ block. */
#define LARGEST_IN_ORDER (4 * MIB)

typedef struct RemoteCall RemoteCall;

typedef struct {
    Tree tree;
    Link *link;
    GQueue unsent;
    RemoteCall *fence; /* nothing is sent until the grader has this one */
    unsigned jobs;
} Remote;

typedef struct {
    TreeHold hold;
    Remote *remote;
    char *path, *token;
    Exchange *stream; /* NULL once it has ended */
} RemoteHold;

struct RemoteCall {
    Remote *remote;
    TreeCall *call;   /* NULL for a release */
    RemoteHold *hold; /* which it uses up */
    char *address;
    bool fences;
    Exchange *exchange; /* NULL until it is sent */
    guint grace;
};

static void send_unsent(Remote *remote);

static void lift_fence(Remote *remote)
{
    remote->fence = NULL;
    send_unsent(remote);
}

/* The grader ends the stream of a hold that it has used up or released. Any other must be cut. */
static void hold_free(RemoteHold *hold, bool used)
{
    if (hold->stream && used)
        exchange_follow(hold->stream, NULL, NULL);
    else if (hold->stream)
        exchange_cut(hold->stream);
    g_free(hold->path);
    g_free(hold->token);
    g_free(hold);
}

static void job_end(RemoteCall *job, const GError *error)
{
    Remote *remote = job->remote;
    TreeCall *call = job->call;
    if (remote->fence == job)
        remote->fence = NULL;
    remote->jobs--;
    if (job->hold)
        hold_free(job->hold, !error);
    g_clear_handle_id(&job->grace, g_source_remove);
    g_free(job->address);
    g_free(job);
    if (call && call->after_close && error && error_code(error) == ERROR_UNREACHABLE)
        g_warning("/%s may not have reached the grader. Write it again.", call->path);
    if (call)
        tree_finish_with(call, error);
}

static void job_finish(RemoteCall *job, const GError *error)
{
    Remote *remote = job->remote;
    job_end(job, error);
    send_unsent(remote);
}

static char *address_of(const char *path, const char *query, const char *value)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *argument = value ? g_uri_escape_string(value, NULL, FALSE) : NULL;
    return g_strconcat(WIRE_PREFIX, escaped, query, argument, NULL);
}

static void enqueue(RemoteCall *job)
{
    job->remote->jobs++;
    g_queue_push_tail(&job->remote->unsent, job);
    send_unsent(job->remote);
}

static void release(TreeHold *held, const GError *fault)
{
    RemoteHold *hold = (RemoteHold *)held;
    g_autofree char *query = g_strconcat("?", fault ? "fault=" : "", fault ? error_code_name(error_code(fault)) : "",
                                         fault ? "&" : "", "release=", NULL);
    enqueue(g_memdup2(&(RemoteCall){hold->remote, NULL, hold, address_of(hold->path, query, hold->token), true},
                      sizeof(RemoteCall)));
}

static void hold_ended(Exchange *exchange, GBytes *body, const GError *error, void *user)
{
    RemoteHold *hold = user;
    hold->stream = NULL;
    if (hold->remote->fence && hold->remote->fence->hold == hold && !error)
        lift_fence(hold->remote);
}

static void take_hold(RemoteCall *job, const json_t *answer)
{
    const char *token = json_string_value(json_object_get(answer, "hold"));
    if (!token)
        return;
    RemoteHold *hold = g_new(RemoteHold, 1);
    *hold = (RemoteHold){{release}, job->remote, g_strdup(job->call->path), g_strdup(token), job->exchange};
    exchange_follow(job->exchange, hold_ended, hold);
    job->call->hold = &hold->hold;
}

static bool read_answer(RemoteCall *job, GBytes *body)
{
    TreeCall *call = job->call;
    if (call->op == TREE_READ) {
        const char *header = exchange_header(job->exchange, WIRE_STAT_HEADER);
        g_autoptr(json_t) stat = header ? json_parse_object(header, strlen(header), "The header", NULL) : NULL;
        if (!wire_read_stat(stat, call))
            return false;
        /* An open file keeps its content, and may be open many times. */
        bool kept = call->stat.kind == TREE_FILE && (gint64)g_bytes_get_size(body) > SHARE_ABOVE;
        call->data = kept ? share_add(digest_bytes(body).hex, body) : g_bytes_ref(body);
        return true;
    }
    g_autoptr(json_t) answer = json_parse_bytes(body, "The reply", NULL);
    switch (call->op) {
    case TREE_STAT:
        return wire_read_stat(answer, call);
    case TREE_MKDIR:
        return wire_read_stat(json_object_get(answer, "stat"), call);
    case TREE_LIST:
        return wire_read_page(answer, call);
    case TREE_OPEN:
    case TREE_LOCK:
        take_hold(job, answer);
        return call->op == TREE_OPEN ? wire_read_terms(answer, call) : answer != NULL;
    default:
        call->run = g_strdup(json_string_value(json_object_get(answer, "run")));
        return answer;
    }
}

static void heard(Exchange *exchange, GBytes *body, const GError *error, void *user)
{
    RemoteCall *job = user;
    g_autoptr(GError) failure = NULL;
    /* That is the grader stopping, not the caller being interrupted. */
    if (error && error_code(error) == ERROR_CANCELLED)
        fail(&failure, ERROR_UNREACHABLE, "%s", error->message);
    else if (!error && job->call && !read_answer(job, body))
        fail(&failure, ERROR_FAILED, "The answer to %s is not a gradefs grader's. Check the URL.", job->address);
    job_finish(job, failure ?: error);
}

static Question question_for(const RemoteCall *job)
{
    switch (job->call ? job->call->op : TREE_TOUCH) {
    case TREE_STAT:
    case TREE_LIST:
    case TREE_READ:
        return (Question){"GET", job->address};
    case TREE_WRITE:
        return (Question){"PUT", job->address, job->call->data};
    case TREE_REMOVE:
        return (Question){"DELETE", job->address};
    case TREE_OPEN:
    case TREE_LOCK:
        return (Question){"POST", job->address, .stays_open = true};
    default:
        return (Question){"POST", job->address};
    }
}

static void send_unsent(Remote *remote)
{
    while (!remote->fence && remote->unsent.length) {
        RemoteCall *job = g_queue_pop_head(&remote->unsent);
        Question question = question_for(job);
        g_autoptr(GError) error = NULL;
        job->exchange = link_ask(remote->link, &question, heard, job, &error);
        if (!job->exchange)
            job_end(job, error);
        else if (job->fences)
            remote->fence = job;
    }
}

static gboolean give_up(void *data)
{
    RemoteCall *job = data;
    job->grace = 0;
    if (job->exchange)
        exchange_cut(job->exchange);
    else
        g_queue_remove(&job->remote->unsent, job);
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_CANCELLED, "The call was interrupted.");
    job_finish(job, error);
    return G_SOURCE_REMOVE;
}

static void cancel(TreeCall *call)
{
    RemoteCall *job = call->parked;
    if (call->waits)
        give_up(job);
    else
        job->grace = g_timeout_add(GRACE_MS, give_up, job);
}

static char *address_for(const TreeCall *call, const RemoteHold *hold)
{
    static const char *const QUERIES[] = {
        [TREE_STAT] = "?stat", [TREE_OPEN] = "?open",   [TREE_WRITE] = "",    [TREE_MKDIR] = "?mkdir",
        [TREE_REMOVE] = "",    [TREE_TOUCH] = "?touch", [TREE_LOCK] = "?lock"};
    if (call->op == TREE_READ) {
        g_autofree char *query =
            g_strdup_printf("?offset=%" G_GINT64_FORMAT "&size=%" G_GINT64_FORMAT, call->offset, call->size);
        return address_of(call->path, query, NULL);
    }
    if (call->op == TREE_LIST)
        return address_of(call->path, "?page=", call->cursor);
    if (call->op == TREE_RENAME)
        return address_of(call->path, "?rename=", call->target);
    if (call->is_folder)
        return address_of(call->path, call->op == TREE_OPEN ? "?folder&open" : "?folder&hurried", NULL);
    if (call->cannot_wait)
        return address_of(call->path, "?hurried", NULL);
    return hold ? address_of(call->path, "?hold=", hold->token) : address_of(call->path, QUERIES[call->op], NULL);
}

static void start(Tree *tree, TreeCall *call)
{
    RemoteHold *hold = (RemoteHold *)g_steal_pointer(&call->hold);
    bool fences = call->after_close && (!hold || g_bytes_get_size(call->data) <= LARGEST_IN_ORDER);
    call->parked =
        g_memdup2(&(RemoteCall){(Remote *)tree, call, hold, address_for(call, hold), fences}, sizeof(RemoteCall));
    call->cancel = cancel;
    enqueue(call->parked);
}

static void remote_free(Tree *tree)
{
    Remote *remote = (Remote *)tree;
    while (remote->jobs)
        g_main_context_iteration(NULL, TRUE);
    link_free(remote->link);
    g_free(remote);
}

Tree *remote_tree_new(const char *url, const Settings *settings, GError **error)
{
    Link *link = link_open(url, settings, error);
    return link ? g_memdup2(&(Remote){{start, remote_free}, link}, sizeof(Remote)) : NULL;
}
