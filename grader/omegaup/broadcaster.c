/* Composing the broadcaster's envelopes, and posting them. */
#include "grader/omegaup/broadcaster.h"

#include "grader/base/units.h"
#include "grader/http/client.h"
#include "grader/score/result.h"

#define CALL_TIME (5 * G_TIME_SPAN_SECOND)
#define LIFETIME G_TIME_SPAN_MINUTE
#define STOP_TIME G_TIME_SPAN_SECOND /* for the messages that wait at a stop */
#define ROOM (64 * MIB)

struct Broadcaster {
    Site *site;
    HttpClient *client; /* NULL, like the thread, when there is no broadcaster */
    GThread *thread;
    GAsyncQueue *messages;
    _Atomic gint64 size; /* of the waiting messages, in bytes */
};

typedef struct {
    GBytes *body;   /* NULL tells the thread to end */
    gint64 expires; /* monotonic, in microseconds */
} Broadcast;

static bool post(Broadcaster *broadcaster, GBytes *body, GError **error)
{
    HttpCall call = {
        .path = g_str_has_suffix(broadcaster->site->config->broadcaster_url, "/") ? "/" : "",
        .headers = (const char *const[]){"Content-Type: text/json", NULL},
        .body = body,
        .timeout = CALL_TIME,
        .limit = MIB,
    };
    g_autoptr(GBytes) reply = http_client_call(broadcaster->client, &call, error);
    return reply != NULL;
}

/* The broadcaster says 503 whenever ten messages are pending, so a failure is worth a pause and another try. */
static bool send_patiently(Broadcaster *broadcaster, const Broadcast *message)
{
    Site *site = broadcaster->site;
    for (Backoff backoff = {0}; g_get_monotonic_time() < message->expires; backoff.until = 0) {
        g_autoptr(GError) error = NULL;
        bool sent = post(broadcaster, message->body, &error);
        site_set_trouble(site, PART_BROADCASTER, error);
        if (sent || site->stopping || http_client_status(broadcaster->client) == 400)
            return sent;
        backoff_begin(&backoff);
        g_poll(&(GPollFD){.fd = site->stop_fd, .events = G_IO_IN}, 1, (int)(backoff.pause / G_TIME_SPAN_MILLISECOND));
    }
    return false;
}

static void *send_all(void *data)
{
    Broadcaster *broadcaster = data;
    Site *site = broadcaster->site;
    for (gint64 last_call = G_MAXINT64;;) {
        g_autofree Broadcast *message = g_async_queue_pop(broadcaster->messages);
        g_autoptr(GBytes) body = message->body;
        if (!body)
            return NULL;
        if (site->stopping)
            last_call = MIN(last_call, g_get_monotonic_time() + STOP_TIME);
        message->expires = MIN(message->expires, last_call);
        if (!send_patiently(broadcaster, message))
            site->broadcasts_dropped++;
        broadcaster->size -= (gint64)g_bytes_get_size(body);
        site->broadcasts_pending--;
    }
}

/* As with every peer of omegaUp's, the certificate file is also the whole trust store. */
static HttpClient *client_new(const SiteConfig *config, GError **error)
{
    if (g_str_equal(g_uri_peek_scheme(config->broadcaster_url), "http"))
        return http_client_new(config->broadcaster_url, NULL, NULL, NULL, error);
    return http_client_new(config->broadcaster_url, config->cert_file, config->cert_file, config->key_file, error);
}

Broadcaster *broadcaster_new(Site *site, GError **error)
{
    HttpClient *client = NULL;
    if (site->config->broadcaster_url) {
        client = client_new(site->config, error);
        if (!client)
            return NULL;
    }
    Broadcaster *broadcaster = g_new0(Broadcaster, 1);
    broadcaster->site = site;
    broadcaster->client = client;
    broadcaster->messages = g_async_queue_new();
    if (client)
        broadcaster->thread = g_thread_new("broadcaster", send_all, broadcaster);
    return broadcaster;
}

void broadcaster_free(Broadcaster *broadcaster)
{
    if (broadcaster->client) {
        g_async_queue_push(broadcaster->messages, g_new0(Broadcast, 1));
        g_thread_join(broadcaster->thread);
        http_client_free(broadcaster->client);
    }
    g_async_queue_unref(broadcaster->messages);
    g_free(broadcaster);
}

static void enqueue(Broadcaster *broadcaster, const json_t *envelope)
{
    if (!broadcaster->client)
        return;
    if (broadcaster->size > ROOM) {
        broadcaster->site->broadcasts_dropped++;
        return;
    }
    Broadcast *message = g_new(Broadcast, 1);
    *message = (Broadcast){json_line(envelope), g_get_monotonic_time() + LIFETIME};
    broadcaster->size += (gint64)g_bytes_get_size(message->body);
    broadcaster->site->broadcasts_pending++;
    g_async_queue_push(broadcaster->messages, message);
}

static void add_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_text(text, -1));
}

static void add_id(json_t *object, const char *key, gint64 id)
{
    if (id)
        json_object_set_new(object, key, json_integer(id));
}

static void send_envelope(Broadcaster *broadcaster, const RunRow *address, bool public, const char *message)
{
    g_autoptr(json_t) envelope = json_object();
    add_text(envelope, "contest", address->contest);
    add_id(envelope, "problemset", address->problemset);
    add_text(envelope, "problem", address->problem);
    add_text(envelope, "user", address->user);
    json_object_set_new(envelope, "public", json_boolean(public));
    json_object_set_new(envelope, "message", json_text(message, -1));
    enqueue(broadcaster, envelope);
}

static char *member_text(const json_t *object, const char *key)
{
    return (char *)json_string_value(json_member(object, key));
}

void broadcaster_forward(Broadcaster *broadcaster, const json_t *envelope)
{
    RunRow address = {
        .contest = member_text(envelope, "contest"),
        .problemset = json_integer_value(json_member(envelope, "problemset")),
        .problem = member_text(envelope, "problem"),
        .user = member_text(envelope, "user"),
    };
    send_envelope(broadcaster, &address, json_is_true(json_member(envelope, "public")),
                  member_text(envelope, "message"));
}

static json_t *number(const json_t *object, const char *key)
{
    return json_plain_number(json_number_value(json_object_get(object, key)));
}

static json_t *scores_by_group(const json_t *groups)
{
    json_t *scores = json_object();
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        g_autofree char *name = tables_group_name(group);
        json_object_set_new(scores, name, number(group, "score"));
    }
    return scores;
}

/* All or nothing turns only PA into WA: a contestant whose program did not compile is told so. */
static json_t *run_update(const RunRow *row, const json_t *result)
{
    Verdict verdict = result_verdict(result);
    bool nothing = row->all_or_nothing && json_number_value(json_object_get(result, "score")) != 1;
    json_t *run = json_object();
    json_object_set_new(run, "username", json_text(row->user, -1));
    add_text(run, "contest_alias", row->contest);
    add_id(run, "problemset", row->problemset);
    json_object_set_new(run, "alias", json_text(row->problem, -1));
    json_object_set_new(run, "guid", json_text(row->guid, -1));
    json_object_set_new(run, "runtime", number(result, "time"));
    json_object_set_new(run, "memory", number(result, "memory"));
    json_object_set_new(run, "score", nothing ? json_integer(0) : number(result, "score"));
    json_object_set_new(run, "contest_score", nothing ? json_integer(0) : number(result, "contest_score"));
    add_text(run, "status", "ready");
    add_text(run, "verdict", verdict_name(nothing && verdict == VERDICT_PA ? VERDICT_WA : verdict));
    json_object_set_new(run, "submit_delay", json_integer(row->submit_delay));
    json_object_set_new(run, "time", json_integer(row->time));
    json_object_set_new(run, "penalty", json_integer(row->penalty));
    json_object_set_new(run, "language", json_text(row->language, -1));
    json_object_set_new(run, "score_by_group", scores_by_group(json_object_get(result, "groups")));
    return run;
}

void broadcaster_announce(Broadcaster *broadcaster, const RunRow *row, const json_t *result)
{
    if (!broadcaster->site->config->send_broadcast)
        return;
    /* The broadcaster refreshes a scoreboard only if it finds these very bytes: no spaces, no escaped slashes. */
    g_autoptr(json_t) run = run_update(row, result);
    g_autofree char *run_text = json_print(run);
    g_autofree char *message = g_strconcat("{\"message\":\"/run/update/\",\"run\":", run_text, "}", NULL);
    send_envelope(broadcaster, row, false, message);
}
