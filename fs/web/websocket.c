/* The WebSocket handshake, and wslay's place in the main loop. */
#include "fs/web/websocket.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <wslay/wslay.h>

#include "grader/base/units.h"

#define VERSION "13"
#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define LARGEST_MESSAGE (4 * KIB)

struct WebSocket {
    WebSocketOwner owner;
    HttpRequest *request;
    wslay_event_context_ptr context; /* NULL until it has opened */
    int fd;                          /* for reading */
    GByteArray *early;
    bool may_read; /* once for each turn, so that a chatty client cannot keep the loop */
    bool broken;
    guint source, timer;
};

static ssize_t failed(WebSocket *socket, bool again)
{
    wslay_event_set_error(socket->context, again ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static ssize_t receive(wslay_event_context_ptr context, uint8_t *buffer, size_t room, int flags, void *data)
{
    WebSocket *socket = data;
    size_t early = MIN(room, socket->early->len);
    if (early) {
        memcpy(buffer, socket->early->data, early);
        g_byte_array_remove_range(socket->early, 0, early);
        return (ssize_t)early;
    }
    if (!socket->may_read)
        return failed(socket, true);
    socket->may_read = false;
    ssize_t size = recv(socket->fd, buffer, room, 0);
    return size > 0 ? size : failed(socket, size < 0 && (errno == EAGAIN || errno == EINTR));
}

static ssize_t transmit(wslay_event_context_ptr context, const uint8_t *bytes, size_t size, int flags, void *data)
{
    WebSocket *socket = data;
    ssize_t sent = http_send_upgraded(socket->request, bytes, size);
    if (sent < 0)
        return failed(socket, errno == EAGAIN);
    g_clear_handle_id(&socket->timer, g_source_remove);
    return sent;
}

static gboolean stalled(void *data)
{
    WebSocket *socket = data;
    socket->timer = 0;
    socket->owner.closed(socket->owner.data);
    return G_SOURCE_REMOVE;
}

static gboolean serve(int fd, GIOCondition condition, void *data);

/* It reads only while it has nothing to send, or else pongs could pile up. */
static void watch(WebSocket *socket, bool sending)
{
    g_clear_handle_id(&socket->source, g_source_remove);
    socket->source = sending ? g_unix_fd_add(http_wire_fd(socket->request), G_IO_OUT, serve, socket)
                             : g_unix_fd_add(socket->fd, G_IO_IN, serve, socket);
    if (sending && !socket->timer)
        socket->timer = g_timeout_add(MIN(socket->owner.patience / 1000, G_MAXINT), stalled, socket);
}

static gboolean serve(int fd, GIOCondition condition, void *data)
{
    WebSocket *socket = data;
    wslay_event_context_ptr context = socket->context;
    socket->source = 0;
    socket->may_read = !wslay_event_want_write(context);
    socket->broken = socket->broken || wslay_event_recv(context) != 0 || wslay_event_send(context) != 0;
    bool sending = wslay_event_want_write(context);
    if (socket->broken || (!sending && !wslay_event_want_read(context))) {
        socket->owner.closed(socket->owner.data);
        return G_SOURCE_REMOVE;
    }
    watch(socket, sending);
    if (!sending)
        socket->owner.ready(socket->owner.data);
    return G_SOURCE_REMOVE;
}

static void opened(HttpRequest *request, int fd, GBytes *early, void *data)
{
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = receive, .send_callback = transmit};
    WebSocket *socket = data;
    if (wslay_event_context_server_init(&socket->context, &CALLBACKS, socket) != 0)
        g_error("There is no memory for a WebSocket.");
    wslay_event_config_set_max_recv_msg_length(socket->context, LARGEST_MESSAGE);
    socket->fd = fd;
    g_byte_array_append(socket->early, g_bytes_get_data(early, NULL), g_bytes_get_size(early));
    serve(fd, G_IO_IN, socket);
}

void websocket_send(WebSocket *socket, const void *text, size_t size)
{
    bool idle = !wslay_event_want_write(socket->context);
    if (wslay_event_queue_msg(socket->context, &(struct wslay_event_msg){WSLAY_TEXT_FRAME, text, size}) != 0)
        socket->broken = true;
    if (idle)
        watch(socket, true);
}

bool websocket_is_asked(const HttpRequest *request)
{
    const char *protocol = http_header(request, "Upgrade");
    return protocol && g_ascii_strcasecmp(protocol, "websocket") == 0;
}

static char *accept_key(const char *key)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree char *text = g_strconcat(key, ACCEPT_SUFFIX, NULL);
    g_checksum_update(checksum, (const guchar *)text, -1);
    guint8 digest[20];
    size_t size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

WebSocket *websocket_accept(HttpRequest *request, const WebSocketOwner *owner, GError **error)
{
    const char *key = http_header(request, "Sec-WebSocket-Key");
    if (!key || g_strcmp0(http_header(request, "Sec-WebSocket-Version"), VERSION) != 0) {
        http_add_header(request, "Sec-WebSocket-Version", VERSION);
        fail(error, ERROR_INVALID, "A WebSocket needs Sec-WebSocket-Key, and Sec-WebSocket-Version: " VERSION ".");
        return NULL;
    }
    WebSocket *socket = g_memdup2(&(WebSocket){*owner, request, .early = g_byte_array_new()}, sizeof(WebSocket));
    g_autofree char *accept = accept_key(key);
    http_add_header(request, "Sec-WebSocket-Accept", accept);
    http_upgrade(request, "websocket", opened, socket);
    return socket;
}

void websocket_free(WebSocket *socket)
{
    if (socket->context && !socket->broken &&
        wslay_event_queue_close(socket->context, WSLAY_CODE_GOING_AWAY, NULL, 0) == 0 &&
        wslay_event_send(socket->context) != 0)
        g_debug("A WebSocket's client left before its close.");
    g_clear_pointer(&socket->context, wslay_event_context_free);
    g_clear_handle_id(&socket->source, g_source_remove);
    g_clear_handle_id(&socket->timer, g_source_remove);
    g_byte_array_unref(socket->early);
    g_free(socket);
}
