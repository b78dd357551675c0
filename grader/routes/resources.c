/* The routes that give omegaUp's frontend a run's source and files, from the old grader's folders or from the core. */
#include <fcntl.h>
#include <sys/stat.h>

#include "grader/base/file.h"
#include "grader/core/lookup.h"
#include "grader/routes/handlers.h"

/* A details.json in the old grader's folders, on its way to a contestant. */
typedef struct {
    HttpRoutes *routes;
    HttpRequest *request;
    gint64 id;
    char *path;
    GBytes *shown; /* NULL without an error if there is no such file */
    GError *error;
} OldDetails;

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

static void reply_with_source(GBytes *source, const GError *error, void *request)
{
    if (error)
        http_reply_error(request, error);
    else
        http_reply(request, 200, OCTET_STREAM, source);
}

void frontend_source(HttpRequest *request, void *data)
{
    HttpRoutes *routes = data;
    const char *guid = http_wildcard(request, 0);
    g_autoptr(GError) error = NULL;
    if (!routes_check_guid(guid, &error)) {
        http_reply_error(request, error);
        return;
    }
    g_autofree char *old = routes->bridge.old_source ? routes->bridge.old_source(routes->bridge.data, guid) : NULL;
    if (reply_with_old_file(request, old))
        return;
    gint64 run_id = core_run_by_guid(routes->core, guid);
    if (run_id)
        run_files_read_source(routes->files, run_id, reply_with_source, request);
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

/* The frontend copies any body to the browser as the file, so a 404 has none. */
static void reply_with_resource(GBytes *content, const GError *error, void *request)
{
    if (error && error_code(error) != ERROR_NOT_FOUND)
        http_reply_error(request, error);
    else
        http_reply(request, content ? 200 : 404, OCTET_STREAM, content);
}

static void send_from_core(HttpRequest *request, HttpRoutes *routes, gint64 id, const char *filename, Sight most)
{
    g_autofree char *name = http_run_name(id);
    g_auto(NameState) state = core_name(routes->core, "", name);
    routes_read_result_file(routes, request, state.run_id, filename, most, reply_with_resource, request);
}

/* On another thread. The file may hold a full result, as gradefs 0.1.0 wrote it. */
static void read_old_details(void *data)
{
    OldDetails *old = data;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) stored = file_read(old->path, core_settings(old->routes->core)->max_results, &cause);
    if (!stored) {
        if (error_code(cause) != ERROR_NOT_FOUND)
            fail(&old->error, ERROR_FAILED, "%s", cause->message);
        return;
    }
    g_autoptr(json_t) full = json_parse_bytes(stored, "The stored details.json", &cause);
    if (!full) {
        fail(&old->error, ERROR_FAILED, "%s Rejudge run %" G_GINT64_FORMAT ".", cause->message, old->id);
        return;
    }
    g_autoptr(json_t) shown = sight_result(SIGHT_SUBMITTER, full);
    old->shown = json_equal(shown, full) ? g_bytes_ref(stored) : json_line(shown);
}

static void send_old_details(void *data)
{
    g_autofree OldDetails *old = data;
    if (old->shown || old->error)
        reply_with_resource(old->shown, old->error, old->request);
    else
        send_from_core(old->request, old->routes, old->id, "details.json", SIGHT_SUBMITTER);
    g_clear_pointer(&old->shown, g_bytes_unref);
    g_clear_error(&old->error);
    g_free(old->path);
}

static void send_resource(HttpRequest *request, HttpRoutes *routes, gint64 id, const char *filename)
{
    const HttpBridge *bridge = &routes->bridge;
    /* A program can print its input, and the frontend may let a contestant download this. */
    if (g_str_equal(filename, "files.zip") && !core_settings(routes->core)->omegaup_outputs) {
        reply_with_resource(NULL, NULL, request);
        return;
    }
    g_autofree char *path = bridge->old_resource && id > 0 ? bridge->old_resource(bridge->data, id, filename) : NULL;
    /* omegaUp's frontend shows details.json whole to the contestant, so it gets the submitter's copy. */
    if (path && g_str_equal(filename, "details.json")) {
        OldDetails old = {routes, request, id, g_steal_pointer(&path)};
        http_offload(routes->server, read_old_details, send_old_details, g_memdup2(&old, sizeof old));
    } else if (!reply_with_old_file(request, path)) {
        send_from_core(request, routes, id, filename, SIGHT_ALL);
    }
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
