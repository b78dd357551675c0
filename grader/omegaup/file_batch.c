/* Write all, sync all, rename all, sync their folders. */
#include "grader/omegaup/file_batch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"

typedef struct {
    char *path;
    char *staged; /* the dot-file, while there is one */
    Fd fd;        /* -1 for a file that is to be removed */
} BatchFile;

struct FileBatch {
    GPtrArray *files;
    GHashTable *folders; /* the paths of those to sync */
};

static void batch_file_free(void *data)
{
    BatchFile *file = data;
    fd_clear(&file->fd);
    if (file->staged)
        atomic_discard(file->staged);
    g_free(file->staged);
    g_free(file->path);
    g_free(file);
}

FileBatch *file_batch_new(void)
{
    FileBatch *batch = g_new(FileBatch, 1);
    batch->files = g_ptr_array_new_with_free_func(batch_file_free);
    batch->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return batch;
}

void file_batch_free(FileBatch *batch)
{
    g_ptr_array_unref(batch->files);
    g_hash_table_unref(batch->folders);
    g_free(batch);
}

/* One that exists may have been made by a batch that failed, so its parent is synced all the same. */
bool file_batch_make_folder(FileBatch *batch, const char *path, int mode, GError **error)
{
    if (mkdir(path, mode) != 0 && errno != EEXIST)
        return fail_errno(error, "Cannot make the folder %s", path);
    g_hash_table_add(batch->folders, g_path_get_dirname(path));
    return true;
}

static bool stage(BatchFile *file, GBytes *data, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *name = g_path_get_basename(file->path);
    g_autofree char *staged = g_strdup_printf("%s/.%s.XXXXXX", folder, name);
    file->fd = g_mkstemp_full(staged, O_WRONLY | O_CLOEXEC, mode);
    if (file->fd < 0)
        return fail_errno(error, "Cannot write %s", file->path);
    file->staged = g_steal_pointer(&staged);
    if (!fd_write_all(file->fd, g_bytes_get_data(data, NULL), g_bytes_get_size(data)))
        return fail_errno(error, "Cannot write %s", file->path);
    return true;
}

static gboolean has_path(const void *file, const void *path)
{
    return g_str_equal(((const BatchFile *)file)->path, path);
}

bool file_batch_add(FileBatch *batch, const char *path, GBytes *data, int mode, GError **error)
{
    if (g_ptr_array_find_with_equal_func(batch->files, path, has_path, NULL))
        return fail(error, ERROR_CONFLICT, "%s is being written already.", path);
    BatchFile *file = g_new(BatchFile, 1);
    *file = (BatchFile){.path = g_strdup(path), .fd = -1};
    g_ptr_array_add(batch->files, file);
    g_hash_table_add(batch->folders, g_path_get_dirname(path));
    return !data || stage(file, data, mode, error);
}

/* This makes nothing durable, but leaves the syncs little to wait for. */
static bool start_writing(BatchFile *file, GError **error)
{
    if (file->staged && sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE) != 0 && errno != ENOSYS)
        return fail_errno(error, "Cannot write %s", file->path);
    return true;
}

static bool sync_data(BatchFile *file, GError **error)
{
    if (file->staged && fsync(file->fd) != 0)
        return fail_errno(error, "Cannot write %s", file->path);
    return true;
}

static bool put_in_place(BatchFile *file, GError **error)
{
    if (!file->staged)
        return file_remove_tree(file->path, error);
    if (rename(file->staged, file->path) != 0)
        return fail_errno(error, "Cannot replace %s", file->path);
    g_clear_pointer(&file->staged, g_free);
    return true;
}

static bool each_file(FileBatch *batch, bool (*step)(BatchFile *file, GError **error), GError **error)
{
    for (guint i = 0; i < batch->files->len; i++)
        if (!step(batch->files->pdata[i], error))
            return false;
    return true;
}

static bool sync_folders(FileBatch *batch, GError **error)
{
    g_autofree const char **folders = (const char **)g_hash_table_get_keys_as_array(batch->folders, NULL);
    for (const char **folder = folders; *folder; folder++)
        if (!atomic_sync(*folder, error))
            return false;
    return true;
}

bool file_batch_commit(FileBatch *batch, GError **error)
{
    if (!each_file(batch, start_writing, error))
        return false;
    if (!each_file(batch, sync_data, error))
        return false;
    if (!each_file(batch, put_in_place, error))
        return false;
    return sync_folders(batch, error);
}
