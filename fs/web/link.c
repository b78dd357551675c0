/* libcurl's multi handle in GLib's main loop, and the probe for a silent grader. */
#include "fs/web/link.h"

#include <glib-unix.h>

#include "grader/certs/mutual_tls.h"

#include "fs/web/wire.h"

#define PROBE_PATH WIRE_PREFIX "?stat"
#define KEPT_CONNECTIONS 64L

/* As shares of idle_timeout: the silence before a probe, and the time that a probe is given. */
#define QUIET_SHARE 30
#define PATIENCE_SHARE 6

struct Link {
    char *url;
    const Settings *settings;
    CURLM *multi;
    guint timer;
    GHashTable *sockets; /* the source that watches each */
    GQueue spare;        /* of HttpClient */

    /* Each exchange is in one: unanswered; with a first line that is not passed on yet; or left open after that. */
    GQueue awaited, spoken, open;

    guint watchdog;
    Exchange *probe;
    bool heard, down;
    GError *silence; /* while probes time out */
};

struct Exchange {
    GList node;
    GQueue *queue;
    Link *link;
    HttpClient *client;
    CURL *easy;
    char *path;
    GBytes *body;
    GByteArray *line;
    Heard heard;
    void *user;
};

static void move_to(Exchange *exchange, GQueue *queue)
{
    if (exchange->queue)
        g_queue_unlink(exchange->queue, &exchange->node);
    exchange->queue = queue;
    if (queue)
        g_queue_push_tail_link(queue, &exchange->node);
}

void exchange_cut(Exchange *exchange)
{
    Link *link = exchange->link;
    move_to(exchange, NULL);
    if (curl_multi_remove_handle(link->multi, exchange->easy) != CURLM_OK)
        g_warning("libcurl could not end a request.");
    if (link->spare.length < KEPT_CONNECTIONS)
        g_queue_push_head(&link->spare, exchange->client);
    else
        http_client_free(exchange->client);
    g_clear_pointer(&exchange->body, g_bytes_unref);
    g_byte_array_unref(exchange->line);
    g_free(exchange->path);
    g_free(exchange);
}

const char *exchange_header(const Exchange *exchange, const char *name)
{
    return http_client_header(exchange->client, name);
}

void exchange_follow(Exchange *exchange, Heard ended, void *user)
{
    exchange->heard = ended;
    exchange->user = user;
}

static void tell(Exchange *exchange, GBytes *body, const GError *error)
{
    Heard heard = exchange->heard;
    exchange->heard = NULL;
    if (heard)
        heard(exchange, body, error, exchange->user);
}

static void end(Exchange *exchange, GBytes *body, const GError *error)
{
    move_to(exchange, NULL);
    tell(exchange, body, error);
    exchange_cut(exchange);
}

/* A program sees only an errno, so the log gets the reason, once for each outage. */
static void note_state(Link *link, const GError *failure)
{
    if (failure && !link->down)
        g_warning("%s", failure->message);
    else if (!failure && link->down)
        g_message("%s answers again.", link->url);
    link->down = failure;
    link->heard |= !failure;
}

static void send_probe(Link *link);

/* After a time-out the next probe goes at once, so that one is always waiting when the grader comes back. */
static void probe_ended(Link *link, CURLcode result, const GError *failure)
{
    move_to(g_steal_pointer(&link->probe), NULL);
    g_clear_error(&link->silence);
    if (failure && result == CURLE_OPERATION_TIMEDOUT)
        link->silence = g_error_copy(failure);
    for (guint left = failure ? link->awaited.length : 0; left && link->awaited.head; left--)
        end(link->awaited.head->data, NULL, failure);
    if (link->silence)
        send_probe(link);
}

static void complete(Exchange *exchange, CURLcode result)
{
    Link *link = exchange->link;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) body = http_client_finish(exchange->client, result, &error);
    const GError *failure = http_client_status(exchange->client) >= 200 ? NULL : error;
    note_state(link, failure);
    if (exchange == link->probe)
        probe_ended(link, result, failure);
    end(exchange, body, error);
}

/* libcurl may not be called from its own callbacks, so nobody is told anything until it has returned. */
static void advance(Link *link, curl_socket_t fd, int events)
{
    int count = 0;
    if (curl_multi_socket_action(link->multi, fd, events, &count) != CURLM_OK)
        g_warning("libcurl could not go on with a request.");
    while (link->spoken.head) {
        Exchange *exchange = link->spoken.head->data;
        g_autoptr(GBytes) line = g_bytes_new(exchange->line->data, exchange->line->len);
        move_to(exchange, &link->open);
        note_state(link, NULL);
        tell(exchange, line, NULL);
    }
    for (const CURLMsg *message = NULL; (message = curl_multi_info_read(link->multi, &count));) {
        char *exchange = NULL;
        if (curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange) == CURLE_OK)
            complete((void *)exchange, message->data.result);
    }
}

static gboolean socket_ready(int fd, GIOCondition condition, void *link)
{
    advance(link, fd,
            (condition & (G_IO_IN | G_IO_HUP) ? CURL_CSELECT_IN : 0) | (condition & G_IO_OUT ? CURL_CSELECT_OUT : 0) |
                (condition & G_IO_ERR ? CURL_CSELECT_ERR : 0));
    return G_SOURCE_CONTINUE;
}

static void remove_source(void *id)
{
    g_source_remove(GPOINTER_TO_UINT(id));
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *data, void *unused)
{
    Link *link = data;
    g_hash_table_remove(link->sockets, GINT_TO_POINTER(fd));
    GIOCondition wanted = (what & CURL_POLL_IN ? G_IO_IN : 0) | (what & CURL_POLL_OUT ? G_IO_OUT : 0);
    if (wanted)
        g_hash_table_insert(link->sockets, GINT_TO_POINTER(fd),
                            GUINT_TO_POINTER(g_unix_fd_add(fd, wanted, socket_ready, link)));
    return 0;
}

static gboolean timer_due(void *data)
{
    Link *link = data;
    link->timer = 0;
    advance(link, CURL_SOCKET_TIMEOUT, 0);
    return G_SOURCE_REMOVE;
}

static int set_timer(CURLM *multi, long milliseconds, void *data)
{
    Link *link = data;
    g_clear_handle_id(&link->timer, g_source_remove);
    if (milliseconds >= 0)
        link->timer = g_timeout_add(MIN(milliseconds, G_MAXINT), timer_due, link);
    return 0;
}

static bool gather_line(const void *piece, size_t size, void *data, GError **error)
{
    Exchange *exchange = data;
    if (exchange->queue != &exchange->link->awaited)
        return true;
    g_byte_array_append(exchange->line, piece, size);
    if (memchr(piece, '\n', size))
        move_to(exchange, &exchange->link->spoken);
    return true;
}

static Exchange *begin(Link *link, const Question *question, gint64 timeout, GError **error)
{
    HttpClient *client = g_queue_pop_head(&link->spare) ?: mutual_tls_client(link->url, link->settings, error);
    if (!client)
        return NULL;
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){{.data = exchange},
                           .link = link,
                           .client = client,
                           .path = g_strdup(question->path),
                           .body = question->body ? g_bytes_ref(question->body) : NULL,
                           .line = g_byte_array_new()};
    HttpCall call = {question->method,
                     exchange->path,
                     .body = exchange->body,
                     .timeout = timeout,
                     .sink = question->stays_open ? gather_line : NULL,
                     .data = exchange};
    exchange->easy = http_client_prepare(client, &call);
    curl_easy_setopt(exchange->easy, CURLOPT_PRIVATE, exchange);
    /* The pooled connections may be what is silent. */
    curl_easy_setopt(exchange->easy, CURLOPT_FRESH_CONNECT, (long)(link->silence != NULL));
    move_to(exchange, &link->awaited);
    if (curl_multi_add_handle(link->multi, exchange->easy) == CURLM_OK)
        return exchange;
    exchange_cut(exchange);
    fail(error, ERROR_FAILED, "libcurl could not start a request.");
    return NULL;
}

static gint64 patience(const Link *link)
{
    return link->settings->idle_timeout / PATIENCE_SHARE;
}

static void send_probe(Link *link)
{
    link->probe = begin(link, &(Question){"GET", PROBE_PATH}, patience(link), NULL);
    if (!link->probe)
        g_clear_error(&link->silence);
}

static gboolean keep_watch(void *data)
{
    Link *link = data;
    if (!link->awaited.length)
        link->watchdog = 0;
    else if (!link->probe && !link->heard)
        send_probe(link);
    link->heard = false;
    return link->watchdog != 0;
}

Exchange *link_ask(Link *link, const Question *question, Heard heard, void *user, GError **error)
{
    if (link->silence) {
        g_propagate_error(error, g_error_copy(link->silence));
        return NULL;
    }
    Exchange *exchange = begin(link, question, 0, error);
    if (!exchange)
        return NULL;
    exchange_follow(exchange, heard, user);
    if (!link->watchdog)
        link->watchdog =
            g_timeout_add(MIN(link->settings->idle_timeout / QUIET_SHARE / 1000, G_MAXINT), keep_watch, link);
    return exchange;
}

Link *link_open(const char *url, const Settings *settings, GError **error)
{
    Link link = {.settings = settings};
    g_autoptr(HttpClient) client = mutual_tls_client(url, settings, error);
    g_autoptr(GBytes) answer =
        client ? http_client_call(client, &(HttpCall){.path = PROBE_PATH, .timeout = patience(&link)}, error) : NULL;
    if (!answer)
        return NULL;
    if (!(link.multi = curl_multi_init())) {
        fail(error, ERROR_FAILED, "libcurl could not be set up.");
        return NULL;
    }
    link.url = g_strdup(url);
    link.sockets = g_hash_table_new_full(NULL, NULL, NULL, remove_source);
    Link *made = g_memdup2(&link, sizeof link);
    curl_multi_setopt(made->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(made->multi, CURLMOPT_SOCKETDATA, made);
    curl_multi_setopt(made->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(made->multi, CURLMOPT_TIMERDATA, made);
    curl_multi_setopt(made->multi, CURLMOPT_MAXCONNECTS, KEPT_CONNECTIONS);
    return made;
}

void link_free(Link *link)
{
    while (link->awaited.head)
        exchange_cut(link->awaited.head->data);
    while (link->open.head)
        exchange_cut(link->open.head->data);
    g_queue_clear_full(&link->spare, (GDestroyNotify)http_client_free);
    curl_multi_cleanup(link->multi);
    g_hash_table_unref(link->sockets);
    g_clear_handle_id(&link->timer, g_source_remove);
    g_clear_handle_id(&link->watchdog, g_source_remove);
    g_clear_error(&link->silence);
    g_free(link->url);
    g_free(link);
}
