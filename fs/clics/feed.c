/* event-feed: the tree's whole feed, and then feed/TOKEN again and again, each time after the last line's token. */
#include "fs/clics/internal.h"
#include "grader/base/text.h"

#define FEED_TYPE "application/x-ndjson"

/* Each batch of lines costs a look at every run, so a busy contest's changes are gathered for this long. */
#define PAUSE_MS 500

/* The specification asks for 120 seconds at most, and proxies give up sooner. */
#define HEARTBEAT_SECONDS 30

static json_t *last_line(GBytes *lines)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(lines, &size);
    const char *before = size > 1 ? memrchr(text, '\n', size - 1) : NULL;
    const char *start = before ? before + 1 : text;
    return json_loadb(start, (size_t)(text + size - start), 0, NULL);
}

static void send_lines(Errand *errand, TreeCall *call)
{
    ApiRequest *asked = (ApiRequest *)errand;
    g_autoptr(json_t) last = last_line(call->data);
    const char *token = json_string_value(json_object_get(last, "token"));
    bool is_over = json_is_string(json_object_get(json_object_get(last, "data"), "end_of_updates"));
    asked->text = token ? tree_join("feed", token) : NULL;
    if (!http_write(errand->request, call->data) || is_over || !token || errand->left)
        http_end(errand->request);
}

static gboolean read_on(void *data)
{
    ApiRequest *asked = data;
    asked->pause = 0;
    g_autofree char *path = g_steal_pointer(&asked->text);
    api_read(asked, path, send_lines);
    return G_SOURCE_REMOVE;
}

/* Nothing more is read until the client has taken the last. */
static void drained(HttpRequest *request, void *data)
{
    ApiRequest *asked = data;
    if (asked->text && !asked->pause)
        asked->pause = g_timeout_add(PAUSE_MS, read_on, asked);
}

/* A failed write cuts the connection, and the errand then hears that its client has left. */
static gboolean beat(void *data)
{
    g_autoptr(GBytes) newline = text_bytes("\n");
    http_write(((Errand *)data)->request, newline);
    return G_SOURCE_CONTINUE;
}

static void begin_stream(ApiRequest *asked)
{
    HttpRequest *request = asked->errand.request;
    asked->is_streaming = true;
    asked->heartbeat = g_timeout_add_seconds(HEARTBEAT_SECONDS, beat, asked);
    http_add_header(request, "X-Accel-Buffering", "no"); /* for nginx */
    http_on_drain(request, drained, asked);
    http_stream(request, FEED_TYPE, G_MAXINT64);
}

static void send_whole(Errand *errand, TreeCall *call)
{
    if (g_strcmp0(http_query(errand->request, "stream"), "false") == 0) {
        http_reply(errand->request, 200, FEED_TYPE, call->data);
        return;
    }
    begin_stream((ApiRequest *)errand);
    send_lines(errand, call);
}

static void refuse_position(ApiRequest *asked)
{
    errand_refuse(&asked->errand, ERROR_INVALID,
                  "The feed cannot be resumed there. Give \"since_token\" the token of one of its lines, or read it "
                  "again from the start.");
}

static void resume(Errand *errand, TreeCall *call)
{
    if (call->error && error_code(call->error) == ERROR_NOT_FOUND) {
        refuse_position((ApiRequest *)errand);
    } else if (call->error) {
        errand_fail(errand, call->error);
    } else {
        begin_stream((ApiRequest *)errand);
        read_on(errand);
    }
}

void feed_follow(ApiRequest *asked)
{
    const char *token = http_query(asked->errand.request, "since_token");
    if (http_query(asked->errand.request, "since_id") || (token && !tree_is_name(token))) {
        refuse_position(asked);
    } else if (token) {
        asked->text = tree_join("feed", token);
        api_call(asked, TREE_STAT, asked->text, resume);
        asked->errand.step_takes_failure = true;
        errand_start(&asked->errand);
    } else {
        api_read(asked, "event-feed.ndjson", send_whole);
    }
}
