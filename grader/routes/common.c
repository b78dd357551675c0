/* What several of omegaUp's routes need. */
#include "grader/core/lookup.h"
#include "grader/routes/handlers.h"

#define GUID_LENGTH 32

char *http_run_name(gint64 id)
{
    return g_strdup_printf(RUN_NAME_PREFIX "%" G_GINT64_FORMAT, id);
}

void routes_read_result_file(HttpRoutes *routes, HttpRequest *request, gint64 run_id, const char *filename, Sight most,
                             RunFileDone done, void *data)
{
    static const struct {
        const char *name;
        RunFileKind kind;
    } FILES[] = {
        {"details.json", RUN_FILE_DETAILS},
        {"logs.txt", RUN_FILE_LOGS},
        {"logs.txt.gz", RUN_FILE_LOGS_GZIP},
        {"files.zip", RUN_FILE_OUTPUTS},
    };
    g_autoptr(Run) run = run_id ? core_run(routes->core, run_id) : NULL;
    g_autoptr(Result) result = run ? core_result(routes->core, run_id, 0) : NULL;
    for (size_t i = 0; result && i < G_N_ELEMENTS(FILES); i++) {
        if (g_str_equal(FILES[i].name, filename)) {
            Sight sight = caller_sight(routes->core, http_caller(request), run);
            run_files_read(routes->files, result, FILES[i].kind, MIN(sight, most), done, data);
            return;
        }
    }
    g_autoptr(GError) error = NULL;
    if (core_check(routes->core, &error))
        fail(&error, ERROR_NOT_FOUND, "There is no such file: the run is unknown, unfinished or evicted.");
    done(NULL, error, data);
}

void routes_reply_missing(HttpRequest *request, Core *core, const char *sentence)
{
    g_autoptr(GError) error = NULL;
    if (core_check(core, &error))
        fail(&error, ERROR_NOT_FOUND, "%s", sentence);
    http_reply_error(request, error);
}

bool routes_check_guid(const char *guid, GError **error)
{
    if (strspn(guid, "0123456789abcdef") != GUID_LENGTH || guid[GUID_LENGTH])
        return fail(error, ERROR_INVALID, "A guid must be %d lower-case hex digits.", GUID_LENGTH);
    return true;
}
