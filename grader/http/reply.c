/* Replies: whole, streamed, or an upgraded connection. */
#include <errno.h>
#include <fcntl.h>

#include "grader/base/units.h"
#include "grader/http/internal.h"

#define JSON_TYPE "application/json"
#define STREAM_BLOCK (16 * KIB)

void http_add_header(HttpRequest *request, const char *name, const char *value)
{
    if (!request->reply_headers)
        request->reply_headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(request->reply_headers, g_strdup(name));
    g_ptr_array_add(request->reply_headers, g_strdup(value));
}

/* Like GLib, this treats a lack of memory as fatal. No browser may take a user's source for a page. */
static struct MHD_Response *with_type(struct MHD_Response *response, const char *type)
{
    if (!response || (type && (MHD_add_response_header(response, "Content-Type", type) != MHD_YES ||
                               MHD_add_response_header(response, "X-Content-Type-Options", "nosniff") != MHD_YES)))
        g_error("There is no memory for a reply.");
    return response;
}

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

static struct MHD_Response *response_from_bytes(const char *type, GBytes *body)
{
    size_t size = 0;
    void *data = body ? (void *)g_bytes_get_data(body, &size) : NULL;
    return with_type(MHD_create_response_from_buffer_with_free_callback_cls(size, data, release_bytes,
                                                                            body ? g_bytes_ref(body) : NULL),
                     type);
}

struct MHD_Response *response_from_error(const GError *error)
{
    g_autoptr(json_t) reply = json_pack("{s:s, s:s, s:o}", "status", "error", "code",
                                        error_code_name(error_code(error)), "error", json_text(error->message, -1));
    g_autoptr(GBytes) body = json_line(reply);
    return response_from_bytes(JSON_TYPE, body);
}

static void hand_over(HttpRequest *request, unsigned status, struct MHD_Response *response)
{
    /* A browser would answer the challenge with a dialog of its own. */
    if (status == MHD_HTTP_UNAUTHORIZED && !http_header(request, "Sec-Fetch-Mode"))
        http_add_header(request, "WWW-Authenticate", "Basic realm=\"gradefs\", charset=\"UTF-8\"");
    LOCK_SERVER(request->server);
    request->response = response;
    request->status = status;
    request->answered = true;
}

/* A request that has waited may have outlasted its caller's certificate or password. */
static void answer(HttpRequest *request, unsigned status, struct MHD_Response *response)
{
    g_autoptr(GError) error = NULL;
    if (request->left.call && !request_is_still_allowed(request, &error)) {
        MHD_destroy_response(response);
        g_clear_pointer(&request->reply_headers, g_ptr_array_unref);
        hand_over(request, error_http_status(error), response_from_error(error));
    } else {
        hand_over(request, status, response);
    }
    request_end(request);
}

void http_reply(HttpRequest *request, unsigned status, const char *type, GBytes *body)
{
    answer(request, status, response_from_bytes(type, body));
}

void http_reply_json(HttpRequest *request, unsigned status, const json_t *value)
{
    g_autoptr(GBytes) body = json_line(value);
    http_reply(request, status, JSON_TYPE, body);
}

void http_reply_file(HttpRequest *request, const char *type, int fd, gint64 size)
{
    answer(request, MHD_HTTP_OK, with_type(MHD_create_response_from_fd64(size, fd), type));
}

void http_reply_error(HttpRequest *request, const GError *error)
{
    if (error_code(error) == ERROR_FAILED)
        g_warning("%s %s: %s", request->method, request->route->pattern, error->message);
    answer(request, error_http_status(error), response_from_error(error));
}

void http_reply_refusal(HttpRequest *request, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(GRADEFS_ERROR, code, format, arguments);
    va_end(arguments);
    http_reply_error(request, error);
}

static size_t take_unsent(HttpRequest *request, char *buffer, size_t room)
{
    size_t filled = 0;
    while (filled < room && request->unsent.length) {
        g_autoptr(GBytes) piece = g_queue_pop_head(&request->unsent);
        size_t size = g_bytes_get_size(piece), taken = MIN(size, room - filled);
        memcpy(buffer + filled, g_bytes_get_data(piece, NULL), taken);
        filled += taken;
        if (taken < size)
            g_queue_push_head(&request->unsent, g_bytes_new_from_bytes(piece, taken, size - taken));
    }
    request->unsent_size -= (gint64)filled;
    return filled;
}

/* On the listener's thread. */
static ssize_t read_stream(void *data, uint64_t position, char *buffer, size_t room)
{
    HttpRequest *request = data;
    LOCK_SERVER(request->server);
    if (request->cut)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t filled = take_unsent(request, buffer, room);
    if (filled == 0 && request->ended)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (filled == 0)
        request_suspend(request);
    else if (request->unsent_size == 0 && !request->ended)
        request_signal(request, EVENT_DRAINED);
    return (ssize_t)filled;
}

void http_stream_sized(HttpRequest *request, unsigned status, const char *type, gint64 size, gint64 backlog)
{
    uint64_t length = size < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)size;
    request->backlog = backlog;
    hand_over(request, status,
              with_type(MHD_create_response_from_callback(length, STREAM_BLOCK, read_stream, request, NULL), type));
    request_wake(request);
}

void http_stream(HttpRequest *request, const char *type, gint64 backlog)
{
    http_stream_sized(request, MHD_HTTP_OK, type, -1, backlog);
}

static bool enqueue(HttpRequest *request, GBytes *data)
{
    LOCK_SERVER(request->server);
    if (request->cut || request->unsent_size > request->backlog)
        return false;
    if (g_bytes_get_size(data) > 0)
        g_queue_push_tail(&request->unsent, g_bytes_ref(data));
    request->unsent_size += (gint64)g_bytes_get_size(data);
    return true;
}

bool http_write(HttpRequest *request, GBytes *data)
{
    if (!request_is_still_allowed(request, NULL) || !enqueue(request, data)) {
        request_cut(request);
        return false;
    }
    request_wake(request);
    return true;
}

void http_on_drain(HttpRequest *request, HttpHandler drained, void *data)
{
    request->drained = (HttpCallback){drained, data};
}

/* On the listener's thread. */
static void take_socket(void *data, struct MHD_Connection *handle, void *context, const char *early, size_t early_size,
                        MHD_socket fd, struct MHD_UpgradeResponseHandle *upgrade)
{
    HttpRequest *request = data;
    bool usable = fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0;
    g_mutex_lock(&request->server->lock);
    bool wanted = !request->ended;
    if (wanted) {
        request->upgrade = upgrade;
        request->upgraded_fd = fd;
        request->session = connection_session(request->connection);
        request->early = g_bytes_new(early, early_size);
        request_signal(request, usable && !request->connection->hung_up ? EVENT_UPGRADED : EVENT_GONE);
    }
    g_mutex_unlock(&request->server->lock);
    if (!wanted)
        MHD_upgrade_action(upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

void http_upgrade(HttpRequest *request, const char *protocol, HttpUpgraded opened, void *data)
{
    request->opened = opened;
    request->opened_data = data;
    http_add_header(request, "Upgrade", protocol);
    hand_over(request, MHD_HTTP_SWITCHING_PROTOCOLS,
              with_type(MHD_create_response_for_upgrade(take_socket, request), NULL));
    request_wake(request);
}

/* GnuTLS lets one thread send while another receives, and the listener has nothing to send. */
ssize_t http_send_upgraded(HttpRequest *request, const void *data, size_t size)
{
    if (!request->session)
        return send(request->upgraded_fd, data, size, MSG_NOSIGNAL);
    ssize_t sent = gnutls_record_send(request->session, data, size);
    if (sent >= 0)
        return sent;
    errno = sent == GNUTLS_E_AGAIN || sent == GNUTLS_E_INTERRUPTED ? EAGAIN : EPIPE;
    return -1;
}

int http_wire_fd(const HttpRequest *request)
{
    LOCK_SERVER(request->server);
    return request->connection->fd;
}

/* All that was sent is in the socket already, so the client need not wait for the listener to close it. */
static void close_upgraded(HttpRequest *request)
{
    g_mutex_lock(&request->server->lock);
    if (request->connection->fd >= 0 && shutdown(request->connection->fd, SHUT_WR) != 0)
        g_debug("An upgraded connection had ended already: %s", g_strerror(errno));
    g_mutex_unlock(&request->server->lock);
    MHD_upgrade_action(request->upgrade, MHD_UPGRADE_ACTION_CLOSE);
}

void http_end(HttpRequest *request)
{
    g_atomic_rc_box_acquire(request);
    request_end(request);
    /* Now that it has ended, the listener no longer sets this. */
    if (request->upgrade)
        close_upgraded(request);
    request_unref(request);
}

void http_abort(HttpRequest *request)
{
    request_cut(request);
    http_end(request);
}
