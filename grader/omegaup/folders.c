/* Sources by guid and results by run id, where the old grader keeps them. */
#include "grader/omegaup/folders.h"

#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/gzip.h"
#include "grader/store/atomic.h"

#define GUID_LENGTH 32
#define FOLDER_MODE 0750
#define FILE_MODE 0640

static bool make_writable(const char *folder, GError **error)
{
    if (!atomic_make_folder(folder, FOLDER_MODE, error))
        return false;
    if (access(folder, W_OK | X_OK) != 0)
        return fail_errno(error, "Cannot write in %s", folder);
    return true;
}

static bool prepare(const char *folder, const char *key, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (make_writable(folder, &cause))
        return true;
    return fail(error, ERROR_INVALID, "%s. Grader.V1.%s must be a folder that this user can write.", cause->message,
                key);
}

bool folders_prepare(const SiteConfig *config, GError **error)
{
    g_autofree char *sources = g_build_filename(config->runtime_path, "submissions", NULL);
    if (!prepare(sources, "RuntimePath", error))
        return false;
    return prepare(config->grade_path, "RuntimeGradePath", error);
}

char *folders_source_path(const SiteConfig *config, const char *guid, GError **error)
{
    if (strspn(guid, "0123456789abcdef") == GUID_LENGTH && !guid[GUID_LENGTH])
        return g_strdup_printf("%s/submissions/%.2s/%s", config->runtime_path, guid, guid + 2);
    fail(error, ERROR_INVALID, "The run has no row in Submissions with a guid of %d hex digits.", GUID_LENGTH);
    return NULL;
}

static char *result_folder(const SiteConfig *config, gint64 id)
{
    return g_strdup_printf("%s/%02d/%02d/%" G_GINT64_FORMAT, config->grade_path, (int)(id % 100), (int)(id / 100 % 100),
                           id);
}

char *folders_result_path(const SiteConfig *config, gint64 id, const char *filename)
{
    g_autofree char *folder = result_folder(config, id);
    return g_strconcat(folder, "/", filename, NULL);
}

static bool make_parent(const char *path, int mode, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return atomic_make_folder(parent, mode, error);
}

bool folders_add_source(const SiteConfig *config, FileBatch *batch, const char *guid, GBytes *source, GError **error)
{
    g_autofree char *path = folders_source_path(config, guid, error);
    if (!path)
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) stored = file_read(path, (gint64)g_bytes_get_size(source), &cause);
    bool differs = stored ? !g_bytes_equal(stored, source) : error_code(cause) == ERROR_TOO_BIG;
    if (differs)
        return fail(error, ERROR_CONFLICT, "Submission %s already has another source. Make a new submission.", guid);
    if (!stored && error_code(cause) != ERROR_NOT_FOUND)
        return fail(error, ERROR_FAILED, "%s", cause->message);
    if (!make_parent(path, FOLDER_MODE, error))
        return false;
    /* Also for a repeat: the first may have stopped short of its last sync. */
    return file_batch_add(batch, path, source, FILE_MODE, error);
}

static bool add_file(FileBatch *batch, const char *folder, const char *filename, GBytes *data, GError **error)
{
    g_autofree char *path = g_build_filename(folder, filename, NULL);
    return file_batch_add(batch, path, data, FILE_MODE, error);
}

bool folders_add_result(const SiteConfig *config, FileBatch *batch, gint64 id, GBytes *details, GBytes *logs,
                        GBytes *outputs, GError **error)
{
    g_autoptr(GBytes) packed = logs ? gzip_bytes(logs, error) : NULL;
    if (logs && !packed)
        return false;
    g_autofree char *folder = result_folder(config, id);
    if (!make_parent(folder, 0777, error) || !file_batch_make_folder(batch, folder, FOLDER_MODE, error))
        return false;
    if (!add_file(batch, folder, "files.zip", outputs, error))
        return false;
    if (!add_file(batch, folder, "logs.txt.gz", packed, error))
        return false;
    return add_file(batch, folder, "details.json", details, error);
}
