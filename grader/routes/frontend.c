/* The routes that omegaUp's frontend calls to have runs graded, and to see how that goes. */
#include "grader/core/status.h"
#include "grader/core/submit.h"
#include "grader/routes/handlers.h"

#define MAX_RUN_IDS 1000000

/* A request whose body may be read on another thread. It is freed when the request ends. */
typedef struct {
    HttpRoutes *routes;
    HttpRequest *request;
    GError *error;

    /* What the body turned out to be, by route */
    GBytes *names;
    json_t *envelope;
} FrontendCall;

static void frontend_call_free(void *data)
{
    FrontendCall *call = data;
    g_clear_error(&call->error);
    g_clear_pointer(&call->names, g_bytes_unref);
    json_decref(call->envelope);
    g_free(call);
}

/* Both functions get the FrontendCall. For a large body, `read` runs on another thread. */
static void read_body(HttpRoutes *routes, HttpRequest *request, void (*read)(void *data), void (*then)(void *data))
{
    FrontendCall *call = g_new(FrontendCall, 1);
    *call = (FrontendCall){routes, request};
    http_set_state(request, call, frontend_call_free);
    core_offload_if_large(routes->core, (gint64)g_bytes_get_size(http_body(request)), read, then, call);
}

void frontend_agree(HttpRequest *request, void *data)
{
    g_autoptr(json_t) reply = json_pack("{ss}", "status", "ok");
    http_reply_json(request, 200, reply);
}

static void agree_when_done(gint64 run_id, const GError *error, void *request)
{
    if (error)
        http_reply_error(request, error);
    else
        frontend_agree(request, NULL);
}

static void acknowledge_run(gint64 run_id, const GError *error, void *request)
{
    if (error) {
        http_reply_error(request, error);
        return;
    }
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, run_id);
    if (run_id > 0)
        http_add_header(request, "Gradefs-Run", id);
    http_reply(request, 200, NULL, NULL);
}

/* The limit for the run's own language is checked once that is known. */
void frontend_open_run(HttpRequest *request, void *data)
{
    const Settings *settings = core_settings(((HttpRoutes *)data)->core);
    if (settings->max_source >= settings->max_output_source)
        http_accept(request, settings->max_source, "max_source");
    else
        http_accept(request, settings->max_output_source, "max_output_source");
}

static Submission *submission_from_query(HttpRequest *request, Core *core, GError **error)
{
    if (!http_query(request, "problem")) {
        fail(error, ERROR_INVALID, "The run has no problem. Add ?problem=ALIAS&language=ID to the URL.");
        return NULL;
    }
    const char *guid = http_query(request, "guid");
    if (guid && !routes_check_guid(guid, error))
        return NULL;
    g_autoptr(json_t) members = http_query_object(request);
    json_object_del(members, "guid");
    Submission *submission = request_from_json(core, http_caller(request), members, http_body(request), error);
    if (submission) {
        submission->guid = g_strdup(guid);
        submission->repeat = REPEAT_CONFLICTS;
    }
    return submission;
}

void frontend_new_run(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    guint64 id = 0;
    if (!g_ascii_string_to_unsigned(http_wildcard(request, 0), 10, 1, G_MAXINT64, &id, NULL)) {
        http_reply_refusal(request, ERROR_INVALID, "A run's id must be a whole number from 1, as in /run/new/7/.");
        return;
    }
    if (routes->bridge.submit) {
        routes->bridge.submit(routes->bridge.data, (gint64)id, http_body(request), acknowledge_run, request);
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *name = http_run_name((gint64)id);
    Submission *submission = submission_from_query(request, routes->core, &error);
    if (submission)
        core_submit(routes->core, "", name, submission, acknowledge_run, request);
    else
        http_reply_error(request, error);
}

/* One name a line. */
static GBytes *names_to_rejudge(GBytes *body, GError **error)
{
    if (!json_check_values(body, MAX_RUN_IDS, "The request", error))
        return NULL;
    g_autoptr(json_t) message = json_parse_bytes(body, "The request", error);
    if (!message)
        return NULL;
    const json_t *ids = json_member(message, "run_ids");
    g_autoptr(GString) lines = g_string_new(NULL);
    size_t count = 0;
    for (; json_is_integer(json_array_get(ids, count)); count++) {
        g_autofree char *name = http_run_name(json_integer_value(json_array_get(ids, count)));
        g_string_append_printf(lines, "%s\n", name);
    }
    if (ids && (!json_is_array(ids) || count < json_array_size(ids))) {
        fail(error, ERROR_INVALID, "\"run_ids\" must be a list of whole numbers.");
        return NULL;
    }
    return g_string_free_to_bytes(g_steal_pointer(&lines));
}

static void read_names(void *data)
{
    FrontendCall *call = data;
    call->names = names_to_rejudge(http_body(call->request), &call->error);
}

static void rejudge(void *data)
{
    FrontendCall *call = data;
    const HttpBridge *bridge = &call->routes->bridge;
    g_autoptr(GBytes) names = g_steal_pointer(&call->names);
    if (!names) {
        http_reply_error(call->request, call->error);
    } else if (bridge->wake) {
        bridge->wake(bridge->data);
        frontend_agree(call->request, NULL);
    } else {
        core_rejudge(call->routes->core, http_caller(call->request)->name, names, agree_when_done, call->request);
    }
}

void frontend_grade(HttpRequest *request, void *data)
{
    read_body(data, request, read_names, rejudge);
}

static void read_envelope(void *data)
{
    FrontendCall *call = data;
    call->envelope = request_parse(http_body(call->request), "The request", &call->error);
}

static void broadcast(void *data)
{
    FrontendCall *call = data;
    const HttpBridge *bridge = &call->routes->bridge;
    if (call->envelope && bridge->broadcast)
        bridge->broadcast(bridge->data, call->envelope);
    agree_when_done(0, call->error, call->request);
}

void frontend_broadcast(HttpRequest *request, void *data)
{
    read_body(data, request, read_envelope, broadcast);
}

static void use_callers_id(json_t *claim)
{
    const char *name = json_string_value(json_object_get(claim, "run_name"));
    gint64 id = 0;
    if (g_str_has_prefix(name, RUN_NAME_PREFIX) &&
        g_ascii_string_to_signed(name + strlen(RUN_NAME_PREFIX), 10, 1, G_MAXINT64, &id, NULL))
        json_object_set_new(claim, "id", json_integer(id));
}

void frontend_status(HttpRequest *request, void *data)
{
    g_autoptr(json_t) status = core_status(((HttpRoutes *)data)->core);
    const json_t *running = json_object_get(json_object_get(status, "queue"), "running");
    for (size_t i = 0; i < json_array_size(running); i++)
        use_callers_id(json_array_get(running, i));
    http_reply_json(request, 200, status);
}

void frontend_metrics(HttpRequest *request, void *data)
{
    g_autoptr(GBytes) text = core_metrics(((HttpRoutes *)data)->core);
    http_reply(request, 200, "text/plain; version=0.0.4; charset=utf-8", text);
}
