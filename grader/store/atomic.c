/* Atomic, durable replacement of files. */
#include "grader/store/atomic.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

bool atomic_sync(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fsync(fd) != 0)
        return fail_errno(error, "Cannot sync %s", path);
    return true;
}

static int sync_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    if (type == FTW_SL)
        return 0;
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -1 : fsync(fd);
}

bool atomic_sync_tree(const char *folder, GError **error)
{
    if (nftw(folder, sync_entry, 32, FTW_DEPTH | FTW_PHYS) != 0)
        return fail_errno(error, "Cannot sync %s", folder);
    return true;
}

void atomic_discard(const char *staged)
{
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(staged, &error))
        g_warning("%s", error->message);
}

char *atomic_stage(const char *path, const void *data, size_t size, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *staged = g_strdup_printf("%s/.%.200s.XXXXXX", folder, name);
    g_auto(Fd) fd = g_mkstemp_full(staged, O_WRONLY | O_CLOEXEC, mode);
    if (fd >= 0 && fd_write_all(fd, data, size) && fsync(fd) == 0)
        return g_steal_pointer(&staged);
    fail_errno(error, "Cannot write %s", path);
    if (fd >= 0)
        atomic_discard(staged);
    return NULL;
}

bool atomic_publish(const char *staged, const char *path, GError **error)
{
    if (rename(staged, path) != 0) {
        fail_errno(error, "Cannot replace %s", path);
        atomic_discard(staged);
        return false;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return atomic_sync(folder, error);
}

bool atomic_write(const char *path, const void *data, size_t size, int mode, GError **error)
{
    g_autofree char *staged = atomic_stage(path, data, size, mode, error);
    if (!staged)
        return false;
    return atomic_publish(staged, path, error);
}

bool atomic_make_folder(const char *path, int mode, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_str_equal(parent, path) && !atomic_make_folder(parent, 0777, error))
        return false;
    if (mkdir(path, mode) != 0 && (errno != EEXIST || !g_file_test(path, G_FILE_TEST_IS_DIR)))
        return fail_errno(error, "Cannot make the folder %s", path);
    return atomic_sync(parent, error);
}
