/* The routes that omegaUp's frontend calls. */
#include <fcntl.h>
#include <sys/stat.h>

#include "grader/base/file.h"
#include "grader/core/lookup.h"
#include "grader/core/status.h"
#include "grader/core/submit.h"
#include "grader/routes/handlers.h"
#include "grader/score/result.h"

#define MAX_RUN_IDS 1000000

#define GUID_LENGTH 32

static bool check_guid(const char *guid, GError **error)
{
    return (strspn(guid, "0123456789abcdef") == GUID_LENGTH && !guid[GUID_LENGTH]) ||
           fail(error, ERROR_INVALID, "A guid must be %d lower-case hex digits.", GUID_LENGTH);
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
    if (guid && !check_guid(guid, error))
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

void frontend_grade(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) names = names_to_rejudge(http_body(request), &error);
    if (!names) {
        http_reply_error(request, error);
    } else if (routes->bridge.wake) {
        routes->bridge.wake(routes->bridge.data);
        frontend_agree(request, NULL);
    } else {
        core_rejudge(routes->core, names, agree_when_done, request);
    }
}

void frontend_broadcast(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) envelope = request_parse(http_body(request), "The request", &error);
    if (envelope && routes->bridge.broadcast)
        routes->bridge.broadcast(routes->bridge.data, envelope);
    agree_when_done(0, error, request);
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

/* False if there is no such file, and the request is still open. */
static bool reply_with_old_file(HttpRequest *request, const char *path)
{
    if (!path)
        return false;
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (fd >= 0 && fstat(fd, &info) == 0) {
        if (S_ISREG(info.st_mode))
            http_reply_file(request, OCTET_STREAM, g_steal_fd(&fd), info.st_size);
        return S_ISREG(info.st_mode);
    }
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
        return false;
    http_reply_refusal(request, ERROR_FAILED, "Cannot read %s: %s", path, g_strerror(errno));
    return true;
}

void frontend_source(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    const char *guid = http_wildcard(request, 0);
    g_autoptr(GError) error = NULL;
    if (!check_guid(guid, &error)) {
        http_reply_error(request, error);
        return;
    }
    g_autofree char *old = routes->bridge.old_source ? routes->bridge.old_source(routes->bridge.data, guid) : NULL;
    if (reply_with_old_file(request, old))
        return;
    gint64 run_id = core_run_by_guid(routes->core, guid);
    g_autoptr(GBytes) source = run_id ? core_source(routes->core, run_id) : NULL;
    if (source)
        http_reply(request, 200, OCTET_STREAM, source);
    else
        routes_reply_missing(request, routes->core, "No submission has that guid.");
}

static bool read_resource_request(const json_t *message, gint64 *id, const char **filename, GError **error)
{
    const json_t *number = json_member(message, "run_id"), *name = json_member(message, "filename");
    *id = json_integer_value(number);
    *filename = json_string_value(name);
    if (number && !json_is_integer(number))
        return fail(error, ERROR_INVALID, "\"run_id\" must be a whole number.");
    if (!*filename || !**filename || **filename == '.' || strcspn(*filename, "/") != json_string_length(name))
        return fail(error, ERROR_INVALID, "\"filename\" must be a plain name, such as details.json.");
    return true;
}

/* From the old grader's folder, or else from the core. NULL without an error if neither has one. */
static GBytes *find_details(HttpRoutes *routes, gint64 id, GError **error)
{
    g_autofree char *old = routes->bridge.old_resource(routes->bridge.data, id, "details.json");
    g_autoptr(GError) cause = NULL;
    GBytes *bytes = file_read(old, core_settings(routes->core)->max_results, &cause);
    if (bytes)
        return bytes;
    if (error_code(cause) != ERROR_NOT_FOUND) {
        fail(error, ERROR_FAILED, "%s", cause->message);
        return NULL;
    }
    g_autofree char *name = http_run_name(id);
    g_auto(NameState) state = core_name(routes->core, "", name);
    return routes_result_file(routes->core, state.run_id, "details.json", error);
}

/* omegaUp's frontend shows details.json whole to the contestant, so it gets the submitter's copy. A file in the old
 * grader's folders is filtered too, because gradefs once wrote the full result there. */
static void send_submitters_details(HttpRequest *request, HttpRoutes *routes, gint64 id)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) stored = find_details(routes, id, &error);
    if (error) {
        http_reply_error(request, error);
        return;
    }
    if (!stored) {
        http_reply(request, 404, OCTET_STREAM, NULL);
        return;
    }
    g_autoptr(json_t) full = json_parse_bytes(stored, "The stored details.json", &error);
    if (!full) {
        http_reply_refusal(request, ERROR_FAILED, "%s Rejudge run %" G_GINT64_FORMAT ".", error->message, id);
        return;
    }
    g_autoptr(json_t) shown = result_redact(full);
    g_autoptr(GBytes) reply = json_equal(shown, full) ? g_bytes_ref(stored) : json_line(shown);
    http_reply(request, 200, OCTET_STREAM, reply);
}

static void send_resource(HttpRequest *request, HttpRoutes *routes, gint64 id, const char *filename)
{
    const HttpBridge *bridge = &routes->bridge;
    if (bridge->old_resource && id > 0 && g_str_equal(filename, "details.json")) {
        send_submitters_details(request, routes, id);
        return;
    }
    g_autofree char *old = bridge->old_resource && id > 0 ? bridge->old_resource(bridge->data, id, filename) : NULL;
    if (reply_with_old_file(request, old))
        return;
    g_autofree char *name = http_run_name(id);
    g_auto(NameState) state = core_name(routes->core, "", name);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = routes_result_file(routes->core, state.run_id, filename, &error);
    /* The frontend copies any body to the browser as the file, so a 404 has none. */
    if (error)
        http_reply_error(request, error);
    else
        http_reply(request, bytes ? 200 : 404, OCTET_STREAM, bytes);
}

void frontend_resource(HttpRequest *request, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = json_parse_bytes(http_body(request), "The request", &error);
    gint64 id = 0;
    const char *filename = NULL;
    if (message && read_resource_request(message, &id, &filename, &error))
        send_resource(request, data, id, filename);
    else
        http_reply_error(request, error);
}
