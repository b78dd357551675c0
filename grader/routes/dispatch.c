/* Handing out work: the long poll of /run/request/. */
#include "grader/base/units.h"
#include "grader/core/claim.h"
#include "grader/core/lookup.h"
#include "grader/core/watch.h"
#include "grader/routes/handlers.h"

typedef struct {
    HttpRoutes *routes;
    HttpRequest *request;
    const char *name;
    const char *languages; /* NULL for one of omegaUp's runners */
    Watch *watch;
    guint timer;
} Poll;

static Runner *register_runner(const Poll *poll, GError **error)
{
    Core *core = poll->routes->core;
    bool known = core_runner(core, poll->name);
    Runner *runner = core_runner_add(core, http_caller(poll->request), poll->name, error);
    if (!runner)
        return NULL;
    runner->transient |= !known;
    g_autofree char *had = runner->languages ? g_strjoinv(",", runner->languages) : g_strdup("");
    const char *has = poll->languages ? poll->languages : "";
    if (runner->omegaup != !poll->languages || !g_str_equal(had, has)) {
        runner->omegaup = !poll->languages;
        core_runner_set_languages(core, runner, has);
    }
    return runner;
}

static json_t *job_for_omegaup(json_t *job, GBytes *source)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    json_t *exact = json_stringn(text, size);
    json_t *reply = json_pack("{so sb}", "source", exact ? exact : json_text(text, (gssize)size), "debug", false);
    static const char *const KEYS[] = {"attempt_id", "language", "problem", "input_hash", "max_score"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        json_object_set(reply, KEYS[i], json_object_get(job, KEYS[i]));
    return reply;
}

/* A source need not be UTF-8, or text at all. */
static json_t *job_for_gradefs(Core *core, const Claim *claim, json_t *job, GBytes *source)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    json_object_set_new(job, "source_base64", json_string_nocheck(encoded));
    json_object_set_new(job, "max_results", json_integer(core_settings(core)->max_results));
    if (claim_parts(core, claim))
        json_object_set(job, "parts", claim_parts(core, claim));
    return json_incref(job);
}

static void lose_with_connection(gint64 attempt_id, void *data)
{
    HttpRoutes *routes = data;
    if (!http_server_is_stopping(routes->server))
        claim_lose(routes->core, attempt_id, "The runner's connection was lost.");
}

static void hand_out(const Poll *poll, Claim *claim)
{
    Core *core = poll->routes->core;
    g_autoptr(json_t) job = claim_job(core, claim);
    g_autoptr(GBytes) source = core_source(core, claim->run_id);
    if (!source) {
        claim_lose(core, claim->attempt_id, "The run's source could not be read from the store.");
        http_reply_refusal(poll->request, ERROR_FAILED, "The source of %s cannot be read. Run: gradefs fsck",
                           claim->name);
        return;
    }
    g_autoptr(json_t) reply =
        poll->languages ? job_for_gradefs(core, claim, job, source) : job_for_omegaup(job, source);
    if (poll->languages)
        http_tie(poll->request, lose_with_connection, claim->attempt_id, poll->routes);
    else
        http_add_header(poll->request, "Sync-ID", "0");
    http_reply_json(poll->request, 200, reply);
}

static void send_away(HttpRequest *request, void *data)
{
    http_reply_refusal(request, ERROR_CANCELLED, "The wait for work was cut short. Ask again.");
}

/* Whether the request has ended. */
static bool look_for_work(void *data)
{
    Poll *poll = data;
    Core *core = poll->routes->core;
    Runner *runner = core_runner(core, poll->name);
    Entry entry;
    if (runner && !core_peek(core, runner, &entry))
        return false;
    if (!runner || http_has_left(poll->request))
        send_away(poll->request, NULL);
    else
        hand_out(poll, core_claim(core, runner, &entry));
    return true;
}

static gboolean give_up(void *data)
{
    Poll *poll = data;
    poll->timer = 0;
    http_reply(poll->request, 204, NULL, NULL);
    return G_SOURCE_REMOVE;
}

static void poll_free(void *data)
{
    Poll *poll = data;
    Runner *runner = core_runner(poll->routes->core, poll->name);
    if (runner && runner->waiting)
        runner->waiting--;
    watch_cancel(poll->watch);
    g_clear_handle_id(&poll->timer, g_source_remove);
    g_free(poll);
}

/* A negative patience is for ever. */
static void park(const Poll *asked, Runner *runner, gint64 patience)
{
    Core *core = asked->routes->core;
    gint64 most = core_settings(core)->max_readers;
    if (runner->waiting >= most) {
        http_reply_refusal(asked->request, ERROR_BUSY,
                           "%s already has %" G_GINT64_FORMAT " polls waiting (max_readers). Use fewer slots.",
                           runner->name, most);
        return;
    }
    Poll *poll = g_memdup2(asked, sizeof *asked);
    runner->waiting++;
    poll->watch = watch_work(core, look_for_work, poll);
    if (patience >= 0)
        poll->timer = g_timeout_add(MIN((patience + 999) / 1000, G_MAXINT), give_up, poll);
    http_set_state(poll->request, poll, poll_free);
    http_on_leave(poll->request, send_away, NULL);
}

void dispatch_poll(HttpRequest *request, void *data)
{
    const Caller *caller = http_caller(request);
    const char *chosen = caller->role == ROLE_ADMIN ? http_header(request, HTTP_RUNNER_NAME_HEADER) : NULL;
    Poll poll = {data, request, chosen ? chosen : caller->name, http_header(request, HTTP_LANGUAGES_HEADER)};
    const char *wait = http_query(request, "wait");
    gint64 patience = -1;
    if (wait && !duration_parse(wait, &patience)) {
        http_reply_refusal(request, ERROR_INVALID, "\"wait\" must be a time with its unit, such as 500ms or 30s.");
        return;
    }
    g_autoptr(GError) error = NULL;
    Runner *runner = register_runner(&poll, &error);
    if (!runner)
        http_reply_error(request, error);
    else if (!look_for_work(&poll))
        park(&poll, runner, patience);
}
