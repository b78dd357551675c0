/* /fs/events as plain lines, as server-sent events or over a WebSocket.
 *
 * A subscriber is only a position in the ledger, and is sent the next chunk once it has taken the last. So a slow one
 * holds up nobody, and one that takes nothing for idle_timeout is dropped. An event's id is the position after it. */
#include "fs/web/internal.h"
#include "fs/web/websocket.h"
#include "grader/base/text.h"

#define EVENT_STREAM_TYPE "text/event-stream"

struct EventSubscriber {
    bool server_sent;
    WebSocket *socket; /* or NULL */
    GString *unsent;   /* the start of a line that is longer than a chunk */
};

static void read_on(Visit *visit);

static void add_line(const EventSubscriber *subscriber, GString *text, const char *line, size_t size, gint64 id)
{
    if (subscriber->socket)
        websocket_send(subscriber->socket, line, size);
    else if (subscriber->server_sent)
        g_string_append_printf(text, "id: %" G_GINT64_FORMAT "\ndata: %.*s\n\n", id, (int)size, line);
    else
        g_string_append_len(text, line, (gssize)size + 1);
}

static void send_lines(Visit *visit, TreeCall *call)
{
    /* Nothing else looks whether a WebSocket's certificate has been revoked. */
    if (visit->subscriber->socket && http_has_left(visit->request)) {
        visit_leave(visit);
        return;
    }
    GString *unsent = visit->subscriber->unsent;
    gint64 start = visit->offset - (gint64)unsent->len;
    g_string_append_len(unsent, g_bytes_get_data(call->data, NULL), (gssize)g_bytes_get_size(call->data));
    visit->offset = start + (gint64)unsent->len;
    g_autoptr(GString) text = g_string_new(NULL);
    const char *line = unsent->str;
    for (const char *end = NULL; (end = strchr(line, '\n')); line = end + 1)
        add_line(visit->subscriber, text, line, (size_t)(end - line), start + (end + 1 - unsent->str));
    gssize used = line - unsent->str;
    g_string_erase(unsent, 0, used);
    if (!used)
        read_on(visit);
    else if (!visit->subscriber->socket)
        visit_write(visit, g_string_free_to_bytes(g_steal_pointer(&text)));
}

static void read_on(Visit *visit)
{
    visit_call(visit, TREE_READ, send_lines)->offset = visit->offset;
    visit_start(visit);
}

static void socket_ready(void *visit)
{
    visit_resume(visit);
}

static void socket_closed(void *visit)
{
    visit_leave(visit);
}

static void subscribe(Visit *visit)
{
    HttpRequest *request = visit->request;
    WebSocketOwner owner = {socket_ready, socket_closed, visit, core_settings(visit->door->core)->idle_timeout};
    g_autofree char *start = g_strdup_printf("%" G_GINT64_FORMAT, visit->offset);
    http_add_header(request, "Gradefs-Start", start);
    g_autoptr(GError) error = NULL;
    WebSocket *socket = websocket_is_asked(request) ? websocket_accept(request, &owner, &error) : NULL;
    if (error) {
        http_reply_error(request, error);
        return;
    }
    const char *accepted = http_header(request, "Accept");
    bool server_sent = accepted && strstr(accepted, EVENT_STREAM_TYPE);
    visit->subscriber = g_memdup2(&(EventSubscriber){server_sent, socket, g_string_new(NULL)}, sizeof(EventSubscriber));
    visit->door->subscribers++;
    if (socket) {
        visit->streaming = true;
        visit->more = read_on;
        return;
    }
    visit_stream(visit, 200, server_sent ? EVENT_STREAM_TYPE : TEXT_TYPE, -1, read_on);
    /* An id alone is no event, but lets a client that is cut off before the first one resume from here. */
    if (server_sent)
        visit_write(visit, text_bytes("id: %s\n\n", start));
    else
        read_on(visit);
}

static void refuse_position(Visit *visit)
{
    http_reply_refusal(visit->request, ERROR_INVALID,
                       "Last-Event-ID or \"after\" is not the id of one of this grader's events. Give 0 for all of "
                       "them, or leave it out for those to come.");
}

static void check_line_end(Visit *visit, TreeCall *call)
{
    const char *text = g_bytes_get_data(call->data, NULL);
    if (text && *text == '\n')
        subscribe(visit);
    else
        refuse_position(visit);
}

void events_follow(Visit *visit, gint64 end)
{
    const char *after = http_header(visit->request, "Last-Event-ID") ?: http_query(visit->request, "after");
    visit->offset = end;
    if (after && !g_ascii_string_to_signed(after, 10, 0, end, &visit->offset, NULL)) {
        refuse_position(visit);
    } else if (visit->offset == 0 || visit->offset == end) {
        subscribe(visit);
    } else {
        visit_call(visit, TREE_READ, check_line_end)->offset = visit->offset - 1;
        visit_start(visit);
    }
}

void events_unsubscribe(Visit *visit)
{
    g_autofree EventSubscriber *subscriber = g_steal_pointer(&visit->subscriber);
    visit->door->subscribers--;
    g_clear_pointer(&subscriber->socket, websocket_free);
    g_string_free(subscriber->unsent, TRUE);
}
