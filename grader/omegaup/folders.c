/* Sources by guid and results by run id, where the old grader keeps them. */
#include "grader/omegaup/folders.h"

#include <stdio.h>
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

char *folders_result_path(const SiteConfig *config, gint64 id, const char *filename)
{
    return g_strdup_printf("%s/%02d/%02d/%" G_GINT64_FORMAT "/%s", config->grade_path, (int)(id % 100),
                           (int)(id / 100 % 100), id, filename);
}

static char *stage(const char *path, GBytes *data, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!atomic_make_folder(folder, FOLDER_MODE, error))
        return NULL;
    return atomic_stage(path, g_bytes_get_data(data, NULL), g_bytes_get_size(data), FILE_MODE, error);
}

static bool store(const char *path, GBytes *data, GError **error)
{
    g_autofree char *staged = stage(path, data, error);
    if (!staged)
        return false;
    return atomic_publish(staged, path, error);
}

bool folders_store_source(const SiteConfig *config, const char *guid, GBytes *source, GError **error)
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
    /* Also for a repeat: the first may have stopped short of its last sync. */
    return store(path, source, error);
}

/* The folder is synced later, with details.json. */
static bool replace(const SiteConfig *config, gint64 id, const char *filename, GBytes *data, GError **error)
{
    g_autofree char *path = folders_result_path(config, id, filename);
    if (!data)
        return file_remove_tree(path, error);
    g_autofree char *staged = stage(path, data, error);
    if (!staged)
        return false;
    if (rename(staged, path) == 0)
        return true;
    fail_errno(error, "Cannot replace %s", path);
    file_remove_tree(staged, NULL);
    return false;
}

bool folders_store_result(const SiteConfig *config, gint64 id, GBytes *details, GBytes *logs, GBytes *outputs,
                          GError **error)
{
    g_autoptr(GBytes) packed = logs ? gzip_bytes(logs, error) : NULL;
    if (logs && !packed)
        return false;
    if (!replace(config, id, "files.zip", outputs, error))
        return false;
    if (!replace(config, id, "logs.txt.gz", packed, error))
        return false;
    g_autofree char *path = folders_result_path(config, id, "details.json");
    return store(path, details, error);
}
