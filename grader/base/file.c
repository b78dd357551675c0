/* Checked file operations that GLib lacks. */
#include "grader/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"

void fd_clear(Fd *fd)
{
    if (*fd >= 0 && close(*fd) != 0)
        g_debug("close: %s", g_strerror(errno));
    *fd = -1;
}

bool fd_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

GBytes *fd_read_range(int fd, gint64 offset, size_t size, GError **error)
{
    g_autofree char *data = g_malloc(size);
    size_t done = 0;
    while (done < size) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, data + done, size - done, offset + (gint64)done));
        if (count < 0) {
            fail_errno(error, "Cannot read at byte %" G_GINT64_FORMAT, offset);
            return NULL;
        }
        if (count == 0)
            break;
        done += count;
    }
    return g_bytes_new_take(g_steal_pointer(&data), done);
}

GBytes *file_read(const char *path, gint64 limit, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) content = g_string_new(NULL);
    char block[64 * 1024];
    ssize_t count = -1;
    while (fd >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
        g_string_append_len(content, block, count);
        if ((gint64)content->len > limit) {
            g_autofree char *most = size_text(limit);
            fail(error, ERROR_TOO_BIG, "%s is larger than the limit of %s.", path, most);
            return NULL;
        }
    }
    if (count < 0) {
        fail_errno(error, "Cannot read %s", path);
        return NULL;
    }
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv file_list(const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    if (!dir)
        return NULL;
    GPtrArray *names = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    return remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

bool file_remove_tree(const char *path, GError **error)
{
    if (nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0 && errno != ENOENT)
        return fail_errno(error, "Cannot remove %s", path);
    return true;
}

gint64 file_tree_size(const char *path)
{
    gint64 size = 0;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *item; walk && (item = fts_read(walk));)
        if (item->fts_info == FTS_F || item->fts_info == FTS_D)
            size += MAX(item->fts_statp->st_size, 4 * KIB);
    if (walk)
        fts_close(walk);
    return size;
}
