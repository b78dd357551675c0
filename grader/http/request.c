/* A request as the core's thread sees it: calling its handlers as its listener's events arrive. */
#include <poll.h>

#include "grader/base/units.h"
#include "grader/http/internal.h"

HttpRequest *request_new(Connection *connection)
{
    HttpRequest *request = g_atomic_rc_box_new0(HttpRequest);
    request->server = connection->server;
    request->connection = g_atomic_rc_box_acquire(connection);
    request->strings = g_string_chunk_new(512);
    request->wildcards = g_ptr_array_new();
    request->headers = g_ptr_array_new();
    request->query = g_ptr_array_new();
    request->cookies = g_ptr_array_new();
    request->link.data = request;
    LOCK_SERVER(request->server);
    connection->request = request;
    return request;
}

static void request_clear(void *data)
{
    HttpRequest *request = data;
    g_clear_pointer(&request->response, MHD_destroy_response);
    g_clear_pointer(&request->body, body_free);
    g_clear_pointer(&request->early, g_bytes_unref);
    g_clear_pointer(&request->reply_headers, g_ptr_array_unref);
    g_clear_error(&request->failure);
    g_queue_clear_full(&request->unsent, (GDestroyNotify)g_bytes_unref);
    g_ptr_array_unref(request->wildcards);
    g_ptr_array_unref(request->headers);
    g_ptr_array_unref(request->query);
    g_ptr_array_unref(request->cookies);
    g_string_chunk_free(request->strings);
    connection_unref(request->connection);
}

void request_unref(HttpRequest *request)
{
    g_atomic_rc_box_release_full(request, request_clear);
}

void request_fail(HttpRequest *request, GError *failure)
{
    if (request->failure)
        g_error_free(failure);
    else
        request->failure = failure;
}

const GError *http_failure(const HttpRequest *request)
{
    LOCK_SERVER(request->server);
    return request->failure;
}

bool request_check_size(const HttpRequest *request, gint64 size, GError **error)
{
    if (size <= request->limit)
        return true;
    g_autofree char *limit = size_text(request->limit);
    if (request->limit_name)
        return fail(error, ERROR_TOO_BIG, "The body is larger than %s (%s). Send less, or raise that setting.", limit,
                    request->limit_name);
    return fail(error, ERROR_TOO_BIG, "The body is larger than %s, the most that this path takes.", limit);
}

bool request_identify(const HttpRequest *request, Caller *caller, GError **error)
{
    const HttpTerms *terms = request->connection->terms;
    return terms->identify(request, &request->connection->memo, terms->data, caller, error);
}

bool request_is_still_allowed(const HttpRequest *request, GError **error)
{
    const HttpTerms *terms = request->connection->terms;
    if (terms->greeter)
        return !request->pass || terms->greeter->holds(request->pass, terms->data, error);
    Caller again;
    return request_identify(request, &again, error);
}

void request_suspend(HttpRequest *request)
{
    MHD_suspend_connection(request->connection->handle);
    request->suspended = true;
    if (request->connection->hung_up)
        request_signal(request, EVENT_GONE);
}

void request_cut(HttpRequest *request)
{
    g_mutex_lock(&request->server->lock);
    if (!request->cut && request->connection->fd >= 0)
        shutdown(request->connection->fd, SHUT_RDWR);
    request->cut = true;
    g_mutex_unlock(&request->server->lock);
    request_wake(request);
}

void request_end(HttpRequest *request)
{
    HttpServer *server = request->server;
    g_mutex_lock(&server->lock);
    request->ended = true;
    server->owed--;
    g_mutex_unlock(&server->lock);
    request_wake(request);
    g_queue_unlink(&server->open, &request->link);
    if (request->destroy_state)
        request->destroy_state(request->state);
    if (request->pass)
        request->connection->terms->greeter->free_pass(g_steal_pointer(&request->pass));
    request_unref(request);
}

void request_leave(HttpRequest *request)
{
    request->gone = true;
    g_mutex_lock(&request->server->lock);
    request_fail(request, g_error_new_literal(GRADEFS_ERROR, ERROR_CANCELLED,
                                              request->server->stopping ? "The grader is stopping. Try again later."
                                                                        : "The connection was closed or stalled."));
    g_mutex_unlock(&request->server->lock);
    if (request->left.call && !request->told) {
        request->told = true;
        request->left.call(request, request->left.data);
    } else if (!request->left.call && request->accepted && !request->handled) {
        http_reply_error(request, request->failure);
    }
}

/* Once the body is both accepted and in. */
static void handle_if_ready(HttpRequest *request)
{
    if (request->ended || request->handled || !request->accepted || !request->body_in || http_failure(request))
        return;
    GError *error = NULL;
    /* The body may have outlasted the pass. */
    if (request->pass && request->route->open && !request_is_still_allowed(request, &error)) {
        LOCK_SERVER(request->server);
        request_fail(request, error);
        request_signal(request, EVENT_GONE);
        return;
    }
    request->handled = true;
    request->route->handle(request, request->route_data);
}

static void enter_route(HttpRequest *request)
{
    if (request->route->open) {
        request->route->open(request, request->route_data);
        return;
    }
    LOCK_SERVER(request->server);
    request->accepted = true;
}

void http_let_in(HttpRequest *request, const Caller *caller, void *pass)
{
    request->caller = *caller;
    request->pass = pass;
    request->left = (HttpCallback){0};
    if (request->gone) {
        http_reply_error(request, http_failure(request));
        return;
    }
    if (!caller_may(caller, request->route->roles)) {
        http_reply_refusal(request, pass ? ERROR_DENIED : ERROR_UNAUTHENTICATED,
                           "Log in as someone who may use this route.");
        return;
    }
    g_atomic_rc_box_acquire(request);
    enter_route(request);
    handle_if_ready(request);
    request_unref(request);
}

const void *http_pass(const HttpRequest *request)
{
    return request->pass;
}

static void take_over(HttpRequest *request)
{
    const HttpTerms *terms = request->connection->terms;
    g_atomic_rc_box_acquire(request);
    g_queue_push_tail_link(&request->server->open, &request->link);
    if (request->server->stopping)
        http_reply_refusal(request, ERROR_CANCELLED, "The grader is stopping. Try again later.");
    else if (terms->greeter)
        terms->greeter->greet(request, terms->data);
    else
        enter_route(request);
}

static void attend(void *data)
{
    HttpRequest *request = data;
    g_mutex_lock(&request->server->lock);
    unsigned events = request->events;
    request->events = 0;
    g_mutex_unlock(&request->server->lock);

    request->body_in |= (events & EVENT_BODY) != 0;
    if (events & EVENT_HEAD)
        take_over(request);
    handle_if_ready(request);
    if ((events & EVENT_PROGRESS) && !request->ended && !request->handled && request->progress &&
        !request->progress(request->progress_data))
        request_cut(request);
    if ((events & EVENT_UPGRADED) && !request->ended && !request->told)
        request->opened(request, request->upgraded_fd, request->early, request->opened_data);
    if ((events & EVENT_DRAINED) && !request->ended && request->drained.call)
        request->drained.call(request, request->drained.data);
    if ((events & EVENT_GONE) && !request->ended)
        request_leave(request);
    request_unref(request);
}

void request_signal(HttpRequest *request, unsigned events)
{
    if (!request->events && request->is_patient)
        core_post_patient(request->server->core, attend, g_atomic_rc_box_acquire(request));
    else if (!request->events)
        core_post(request->server->core, attend, g_atomic_rc_box_acquire(request));
    request->events |= events;
}

void http_keep_body_in_memory(HttpRequest *request)
{
    /* A body that has come already is too small to have left memory. */
    if (!request->body_in)
        body_keep_in_memory(request->body);
}

void http_accept(HttpRequest *request, gint64 limit, const char *limit_name)
{
    g_mutex_lock(&request->server->lock);
    request->limit = limit;
    request->limit_name = limit_name;
    request->accepted = true;
    GError *error = NULL;
    if (!request_check_size(request, request->declared, &error))
        request_fail(request, error);
    if (request->failure) {
        request->told = false;
        request_signal(request, EVENT_GONE);
    }
    g_mutex_unlock(&request->server->lock);
    if (request->body_in)
        handle_if_ready(request);
    else
        request_wake(request);
}

void http_on_progress(HttpRequest *request, bool (*progress)(void *data), void *data)
{
    request->progress = progress;
    request->progress_data = data;
}

void http_set_state(HttpRequest *request, void *state, GDestroyNotify destroy)
{
    request->state = state;
    request->destroy_state = destroy;
}

void *http_state(const HttpRequest *request)
{
    return request->state;
}

void http_on_leave(HttpRequest *request, HttpHandler left, void *data)
{
    request->left = (HttpCallback){left, data};
    if (request->gone && !request->told) {
        LOCK_SERVER(request->server);
        request_signal(request, EVENT_GONE);
    }
}

bool http_has_left(HttpRequest *request)
{
    if (request->gone || !request_is_still_allowed(request, NULL))
        return true;
    LOCK_SERVER(request->server);
    struct pollfd socket = {.fd = request->connection->fd, .events = POLLRDHUP};
    return request->cut || poll(&socket, 1, 0) > 0;
}
