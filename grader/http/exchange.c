/* A request as its listener's thread sees it: the head, the body, the wait for the core, the reply. */
#include "grader/base/units.h"
#include "grader/http/internal.h"

/* For a route that names no limit. */
#define DEFAULT_LIMIT (4 * KIB)

/* A body this small is read before its route's `open` runs, which saves a trip to the core's thread. */
#define SMALL_BODY (64 * KIB)

/* A client that is still sending misses a reply that closes the connection. So this much of a refused body is read. */
#define MAX_DISCARDED (4 * MIB)

#define QUICK_BODY (G_USEC_PER_SEC / 1000)
#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 10)

static bool is_within(const HttpRequest *request, gint64 size)
{
    return request->declared >= 0 && request->declared <= size && !http_header(request, "Expect");
}

/* For a request that no handler has seen. */
static void refuse(HttpRequest *request, const GError *error)
{
    request->response = response_from_error(error);
    request->status = request->status ? request->status : error_http_status(error);
    request->answered = true;
    if (request->connection->excess)
        http_add_header(request, "Connection", "close");
}

static enum MHD_Result send_reply(HttpRequest *request, struct MHD_Response *response)
{
    GPtrArray *headers = request->reply_headers;
    bool good = true;
    for (guint i = 0; headers && i < headers->len; i += 2)
        good = good && MHD_add_response_header(response, headers->pdata[i], headers->pdata[i + 1]) == MHD_YES;
    good = good && MHD_queue_response(request->connection->handle, request->status, response) == MHD_YES;
    MHD_destroy_response(response);
    return good ? MHD_YES : MHD_NO;
}

/* Sends the reply, goes on to an accepted body, or else suspends the connection until the core's thread wakes it. */
static enum MHD_Result await_core(HttpRequest *request)
{
    const Settings *settings = request->server->settings;
    g_mutex_lock(&request->server->lock);
    bool cut = request->cut, tied = request->connection->tie.dropped;
    bool reading = request->phase == PHASE_OPENING &&
                   (request->answered ? is_within(request, MAX_DISCARDED) : request->accepted && !request->failure);
    struct MHD_Response *response = cut || reading ? NULL : g_steal_pointer(&request->response);
    if (!cut && !reading && !request->answered)
        request_suspend(request);
    g_mutex_unlock(&request->server->lock);

    if (reading) {
        request->phase = PHASE_BODY;
        connection_set_timeout(request->connection, settings->upload_deadline);
    } else if (response) {
        request->phase = PHASE_REPLY;
        /* The core's deadline comes first, and has the better reason to give. */
        gint64 silence = tied ? MAX(settings->start_deadline, settings->result_deadline) : 0;
        connection_set_timeout(request->connection, silence + settings->idle_timeout);
        return send_reply(request, response);
    }
    return cut ? MHD_NO : MHD_YES;
}

/* Tells the core's thread, which from the first time on owes an answer. */
static bool dispatch(HttpRequest *request, unsigned events)
{
    HttpServer *server = request->server;
    LOCK_SERVER(server);
    if (!request->dispatched) {
        if (server->stopping)
            return false;
        request->dispatched = true;
        server->owed++;
        g_atomic_int_inc(&server->unsent);
        events |= EVENT_HEAD;
    }
    request_signal(request, events);
    return true;
}

static bool admit(HttpRequest *request, const char *path, const char *method, GError **error)
{
    if (!request_route(request, path, method, error))
        return false;
    const HttpRoute *route = request->route;
    request->limit_name = route->limit_name;
    request->limit = route->open         ? SMALL_BODY
                     : route->limit_name ? G_STRUCT_MEMBER(gint64, request->server->settings, route->limit)
                                         : DEFAULT_LIMIT;
    request->body = body_new(request->connection->handle, route, core_tmp_folder(request->server->core));
    return route->open || request_check_size(request, request->declared, error);
}

static enum MHD_Result begin(HttpRequest *request, const char *path, const char *method)
{
    request->began = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    if (!admit(request, path, method, &error)) {
        refuse(request, error);
        request->phase = is_within(request, MAX_DISCARDED) ? PHASE_BODY : PHASE_OPENING;
    } else if (request->route->open && !is_within(request, SMALL_BODY)) {
        request->phase = PHASE_OPENING;
        if (!dispatch(request, 0))
            return MHD_NO;
    } else {
        request->phase = PHASE_BODY;
    }
    return request->phase == PHASE_BODY ? MHD_YES : await_core(request);
}

static bool wants_body(HttpRequest *request)
{
    LOCK_SERVER(request->server);
    return !request->answered && !request->failure;
}

/* A route with `open` hears of it; for any other the listener answers. */
static void fail_body(HttpRequest *request, GError *error)
{
    if (!request->route->open) {
        refuse(request, error);
        g_error_free(error);
        return;
    }
    LOCK_SERVER(request->server);
    request_fail(request, error);
    if (request->dispatched)
        request_signal(request, EVENT_GONE);
}

static enum MHD_Result receive(HttpRequest *request, const char *piece, size_t size)
{
    if (!wants_body(request)) {
        request->discarded += (gint64)size;
        return request->discarded <= MAX_DISCARDED ? MHD_YES : MHD_NO;
    }
    request->received += (gint64)size;
    GError *error = NULL;
    if (!request_check_size(request, request->received, &error) || !body_add(request->body, piece, size, &error)) {
        fail_body(request, error);
    } else if (request->dispatched && g_get_monotonic_time() - request->last_progress > PROGRESS_INTERVAL) {
        request->last_progress = g_get_monotonic_time();
        dispatch(request, EVENT_PROGRESS);
    }
    return MHD_YES;
}

/* A body can take as long as its sender likes, and its caller may have been shut out meanwhile. */
static bool is_still_trusted(HttpRequest *request, GError **error)
{
    /* A greeter is for the core's thread, which asks it in turn. */
    if (request->connection->terms->greeter)
        return true;
    return g_get_monotonic_time() - request->began < QUICK_BODY || request_is_still_allowed(request, error);
}

static enum MHD_Result end_body(HttpRequest *request)
{
    request->phase = PHASE_REPLY;
    GError *error = NULL;
    if (wants_body(request) && !(is_still_trusted(request, &error) && body_finish(request->body, &error)))
        fail_body(request, error);
    if ((request->dispatched || !request->answered) && !dispatch(request, EVENT_BODY))
        return MHD_NO;
    return await_core(request);
}

enum MHD_Result exchange_advance(void *server, struct MHD_Connection *handle, const char *path, const char *method,
                                 const char *version, const char *piece, size_t *size, void **context)
{
    HttpRequest *request = *context;
    if (!request) {
        *context = request_new(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
        return begin(*context, path, method);
    }
    if (request->phase != PHASE_BODY)
        return await_core(request);
    size_t length = *size;
    *size = 0;
    return length ? receive(request, piece, length) : end_body(request);
}

void exchange_complete(void *data, struct MHD_Connection *handle, void **context, enum MHD_RequestTerminationCode code)
{
    HttpServer *server = data;
    HttpRequest *request = g_steal_pointer(context);
    if (!request)
        return;
    /* `open` was put off for a small body that never came. It still has to hear of the request, and of its end. */
    if (!request->dispatched && !request->answered && request->route->open)
        dispatch(request, EVENT_GONE);
    g_mutex_lock(&server->lock);
    request->connection->request = NULL;
    request->cut = true;
    if (request->dispatched && !request->ended)
        request_signal(request, EVENT_GONE);
    g_mutex_unlock(&server->lock);
    if (request->dispatched)
        g_atomic_int_add(&server->unsent, -1);
    request_unref(request);
}
