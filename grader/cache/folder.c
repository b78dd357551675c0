/* Listing, syncing and copying the files below a folder. */
#include "grader/cache/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"

#define MANY_FILES 1000

static void folder_file_clear(void *data)
{
    FolderFile *file = data;
    g_free(file->name);
}

static bool add_files(const char *folder, const char *prefix, GArray *files, GError **error)
{
    g_auto(GStrv) names = file_list(folder, error);
    if (!names)
        return false;
    g_auto(Fd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "Cannot read %s", folder);
    for (char **name = names; *name; name++) {
        FolderFile file = {0};
        if (fstatat(fd, *name, &file.info, AT_SYMLINK_NOFOLLOW) != 0)
            return fail_errno(error, "Cannot read %s/%s", folder, *name);
        if (S_ISLNK(file.info.st_mode)) {
            /* A link to a file counts as that file. Following one to a folder might never end. */
            if (fstatat(fd, *name, &file.info, 0) != 0)
                return fail_errno(error, "Cannot read %s/%s", folder, *name);
            if (S_ISDIR(file.info.st_mode))
                continue;
        }
        if (S_ISREG(file.info.st_mode)) {
            file.name = g_strconcat(prefix, *name, NULL);
            g_array_append_val(files, file);
            continue;
        }
        g_autofree char *inner = g_build_filename(folder, *name, NULL);
        g_autofree char *inner_prefix = g_strconcat(prefix, *name, "/", NULL);
        if (!add_files(inner, inner_prefix, files, error))
            return false;
    }
    return true;
}

GArray *folder_files(const char *folder, GError **error)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(FolderFile));
    g_array_set_clear_func(files, folder_file_clear);
    if (!add_files(folder, "", files, error))
        return NULL;
    return g_steal_pointer(&files);
}

bool folder_sync(const char *folder, GError **error)
{
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return false;
    if (files->len < MANY_FILES)
        return atomic_sync_tree(folder, error);
    /* For thousands of files, one sync of the whole file system is several times quicker than one of each. */
    g_auto(Fd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || syncfs(fd) != 0)
        return fail_errno(error, "Cannot sync %s", folder);
    return true;
}

static bool copy_file(const char *from, const char *to, GError **error)
{
    g_auto(Fd) in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return fail_errno(error, "Cannot read %s", from);
    g_autofree char *parent = g_path_get_dirname(to);
    if (g_mkdir_with_parents(parent, 0755) != 0)
        return fail_errno(error, "Cannot make the folder %s", parent);
    g_auto(Fd) out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (out < 0)
        return fail_errno(error, "Cannot write %s", to);
    char block[64 * KIB];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(in, block, sizeof block))) > 0)
        if (!fd_write_all(out, block, count))
            return fail_errno(error, "Cannot write %s", to);
    if (count < 0)
        return fail_errno(error, "Cannot read %s", from);
    return true;
}

bool folder_copy(const char *from, const char *to, GError **error)
{
    g_autoptr(GArray) files = folder_files(from, error);
    if (!files)
        return false;
    for (guint i = 0; i < files->len; i++) {
        const char *name = g_array_index(files, FolderFile, i).name;
        g_autofree char *original = g_build_filename(from, name, NULL);
        g_autofree char *copy = g_build_filename(to, name, NULL);
        if (!copy_file(original, copy, error))
            return false;
    }
    return true;
}
