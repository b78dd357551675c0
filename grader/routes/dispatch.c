/* The long poll of /run/request/: who is asking, and the job in the form that they read. */
#include "grader/base/units.h"
#include "grader/certs/authority.h"
#include "grader/core/claim.h"
#include "grader/routes/handlers.h"

typedef struct {
    WorkPoll work;
    HttpRoutes *routes;
    HttpRequest *request;
    bool omegaup; /* it comes from one of omegaUp's own runners */
    guint timer;

    /* Once it has a claim */
    json_t *job;
    GBytes *source, *reply;
} HttpPoll;

/* Whether the grader's authority has issued a certificate of this name. */
static bool is_certified_name(const Settings *settings, const char *name)
{
    if (!settings->certs || strchr(name, '/'))
        return false;
    g_autofree char *path = g_build_filename(settings->certs, name, AUTHORITY_CLIENT, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Runners that share a certificate tell themselves apart by a header. One that asks for another's name keeps its own.
 */
static Runner *find_runner(Core *core, HttpRequest *request, GError **error)
{
    const Caller *caller = http_caller(request);
    const char *chosen = http_header(request, HTTP_RUNNER_NAME_HEADER);
    if (chosen && caller->role == ROLE_ADMIN)
        return core_runner_add(core, caller, chosen, error);
    if (chosen && !is_certified_name(core_settings(core), chosen)) {
        Caller sharer = *caller;
        sharer.certified = false;
        Runner *runner = core_runner_add(core, &sharer, chosen, NULL);
        if (runner)
            return runner;
    }
    return core_runner_add(core, caller, caller->name, error);
}

static bool is_registered(Core *core, const char *name)
{
    return name && core_runner(core, name);
}

static Runner *register_runner(const HttpPoll *poll, GError **error)
{
    Core *core = poll->routes->core;
    const char *own_name = http_caller(poll->request)->name;
    bool knew_own = is_registered(core, own_name);
    bool knew_chosen = is_registered(core, http_header(poll->request, HTTP_RUNNER_NAME_HEADER));
    Runner *runner = find_runner(core, poll->request, error);
    if (!runner)
        return NULL;
    /* One that was made by mkdir stays until rmdir. */
    runner->transient |= g_str_equal(runner->name, own_name) ? !knew_own : !knew_chosen;

    const char *languages = http_header(poll->request, HTTP_LANGUAGES_HEADER);
    const char *features = http_header(poll->request, HTTP_FEATURES_HEADER);
    core_runner_set_omegaup(core, runner, poll->omegaup);
    if (!core_runner_set_languages(core, runner, languages ? languages : "", error))
        return NULL;
    if (!core_runner_set_features(core, runner, features ? features : "", error))
        return NULL;
    return runner;
}

static GBytes *job_for_omegaup(json_t *job, GBytes *source)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(source, &size);
    json_t *exact = json_stringn(text, size);
    g_autoptr(json_t) reply =
        json_pack("{so sb}", "source", exact ? exact : json_text(text, (gssize)size), "debug", false);
    static const char *const KEYS[] = {"attempt_id", "language", "problem", "input_hash", "max_score"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        json_object_set(reply, KEYS[i], json_object_get(job, KEYS[i]));
    return json_line(reply);
}

/* A source need not be UTF-8, or text at all. Base64 needs no escapes, and jansson is slow to look for them. */
static GBytes *job_for_gradefs(json_t *job, GBytes *source)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(source, NULL), g_bytes_get_size(source));
    g_autofree char *members = json_print(job);
    *strrchr(members, '}') = '\0';
    char *reply = g_strconcat(members, ",\"source_base64\":\"", encoded, "\"}\n", NULL);
    return g_bytes_new_take(reply, strlen(reply));
}

/* Any thread. */
static void print_job(void *data)
{
    HttpPoll *poll = data;
    poll->reply = poll->omegaup ? job_for_omegaup(poll->job, poll->source) : job_for_gradefs(poll->job, poll->source);
}

static void lose_with_connection(gint64 attempt_id, void *data)
{
    HttpRoutes *routes = data;
    if (!http_server_is_stopping(routes->server))
        claim_lose(routes->core, attempt_id, "The runner's connection was lost.");
}

static void send_job(void *data)
{
    HttpPoll *poll = data;
    g_autoptr(GBytes) reply = g_steal_pointer(&poll->reply);
    gint64 attempt_id = json_integer_value(json_object_get(poll->job, "attempt_id"));
    if (poll->omegaup)
        http_add_header(poll->request, "Sync-ID", "0");
    else
        http_tie(poll->request, lose_with_connection, attempt_id, poll->routes);
    http_reply(poll->request, 200, "application/json", reply);
}

/* One that never waits has delivered a result, which no trouble of the poll may seem to undo. */
static void refuse(HttpPoll *poll, const GError *error)
{
    if (poll->work.never_waits)
        http_reply(poll->request, 204, NULL, NULL);
    else
        http_reply_error(poll->request, error);
}

static void poll_ended(Claim *claim, GBytes *source, const GError *error, void *data)
{
    HttpPoll *poll = data;
    Core *core = poll->routes->core;
    if (error) {
        refuse(poll, error);
        return;
    }
    poll->job = claim_job(core, claim);
    poll->source = g_bytes_ref(source);
    json_object_set_new(poll->job, "max_results", json_integer(core_settings(core)->max_results));
    if (claim_parts(core, claim))
        json_object_set_new(poll->job, "parts", json_copy(claim_parts(core, claim)));
    /* Nothing may end the request while another thread prints its reply. */
    http_on_leave(poll->request, NULL, NULL);
    core_offload_if_large(core, (gint64)g_bytes_get_size(source), print_job, send_job, poll);
}

static bool has_left(void *data)
{
    return http_has_left(((HttpPoll *)data)->request);
}

static void send_away(HttpRequest *request, void *data)
{
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_CANCELLED, "The wait for work was cut short. Ask again.");
    refuse(data, error);
}

/* One that has found work goes on, however long its source takes to read. */
static gboolean give_up(void *data)
{
    HttpPoll *poll = data;
    if (poll->work.check)
        return G_SOURCE_CONTINUE;
    poll->timer = 0;
    if (poll->work.watch)
        http_reply(poll->request, 204, NULL, NULL);
    return G_SOURCE_REMOVE;
}

static void poll_free(void *data)
{
    HttpPoll *poll = data;
    poll_cancel(&poll->work);
    g_clear_handle_id(&poll->timer, g_source_remove);
    g_clear_pointer(&poll->source, g_bytes_unref);
    json_decref(poll->job);
    g_free(poll);
}

static HttpPoll *poll_new(HttpRequest *request, HttpRoutes *routes)
{
    HttpPoll *poll = g_new(HttpPoll, 1);
    *poll = (HttpPoll){{poll_ended, has_left, poll}, routes, request, !http_header(request, HTTP_LANGUAGES_HEADER)};
    http_set_state(request, poll, poll_free);
    return poll;
}

static void start(HttpPoll *poll)
{
    g_autoptr(GError) error = NULL;
    Runner *runner = register_runner(poll, &error);
    if (!runner) {
        refuse(poll, error);
        return;
    }
    http_on_leave(poll->request, send_away, poll);
    poll_start(poll->routes->core, runner, &poll->work);
}

void dispatch_poll(HttpRequest *request, void *data)
{
    const char *wait = http_query(request, "wait");
    gint64 patience = 0;
    if (wait && !duration_parse(wait, &patience)) {
        http_reply_refusal(request, ERROR_INVALID, "\"wait\" must be a time with its unit, such as 500ms or 30s.");
        return;
    }
    HttpPoll *poll = poll_new(request, data);
    if (wait)
        poll->timer = g_timeout_add(MIN((patience + 999) / 1000, G_MAXINT), give_up, poll);
    start(poll);
}

void dispatch_next(HttpRequest *request, HttpRoutes *routes)
{
    HttpPoll *poll = poll_new(request, routes);
    poll->work.never_waits = true;
    start(poll);
}
