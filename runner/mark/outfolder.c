/* Writing the folder of results. */
#include "runner/mark/outfolder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/store/atomic.h"

#define CHUNK (64 * KIB)

static const char *const RESULTS[] = {"marks.csv",   "upload.csv",  "feedback", "feedback.zip",
                                      "report.html", "changes.txt", "sources",  NULL};

/* Without links, as far as it exists; and with a slash at the end. */
static char *real_path(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(whole, NULL);
    if (real)
        return g_strconcat(real, g_str_equal(real, "/") ? "" : "/", NULL);
    g_autofree char *parent = g_path_get_dirname(whole), *base = g_path_get_basename(whole);
    g_autofree char *real_parent = real_path(parent);
    return g_strconcat(real_parent, base, "/", NULL);
}

static bool check_input(const char *path, const char *input, GError **error)
{
    g_autofree char *out = real_path(path), *given = real_path(input);
    if (g_str_has_prefix(out, given))
        return fail(error, ERROR_INVALID, "--out %s is inside %s, and would be read as part of it. Put it beside that.",
                    path, input);
    for (const char *const *name = RESULTS; *name; name++) {
        g_autofree char *result = g_strconcat(out, *name, "/", NULL);
        if (g_str_has_prefix(given, result))
            return fail(error, ERROR_INVALID, "%s would be replaced by the results. Move it, or choose another --out.",
                        input);
    }
    return true;
}

bool out_folder_check(const char *path, const char *const *inputs, GError **error)
{
    for (; *inputs; inputs++)
        if (!check_input(path, *inputs, error))
            return false;
    g_autofree char *work = g_build_filename(path, OUT_WORK_FOLDER, NULL);
    if (g_file_test(work, G_FILE_TEST_IS_DIR))
        return true;
    for (const char *const *name = RESULTS; *name; name++) {
        g_autofree char *result = g_build_filename(path, *name, NULL);
        if (g_file_test(result, G_FILE_TEST_EXISTS))
            return fail(error, ERROR_INVALID,
                        "%s is not from `gradefs mark`, which would replace it. Give --out a new folder.", result);
    }
    return true;
}

OutFolder *out_folder_open(const char *path, const Settings *settings, GError **error)
{
    g_autofree char *folder = g_build_filename(path, OUT_WORK_FOLDER, NULL);
    if (!atomic_make_folder(folder, 0777, error))
        return NULL;
    g_autoptr(WorkFolder) work = work_open(folder, settings, error);
    if (!work || !work_prepare_out(work, error))
        return NULL;
    OutFolder *out = g_new(OutFolder, 1);
    *out = (OutFolder){g_strdup(path), g_steal_pointer(&work),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return out;
}

void out_folder_free(OutFolder *out)
{
    g_free(out->path);
    work_free(out->work);
    g_hash_table_unref(out->written);
    g_free(out);
}

static bool has_bytes_at(int fd, gint64 offset, const void *data, size_t size)
{
    g_autoptr(GBytes) found = fd_read_range(fd, offset, size, NULL);
    g_autoptr(GBytes) wanted = g_bytes_new_static(data, size);
    return found && g_bytes_equal(found, wanted);
}

static bool is_unchanged(const char *path, const void *head, size_t size, Spool *rest)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    gint64 more = rest ? spool_size(rest) : 0;
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size != (gint64)size + more)
        return false;
    for (gint64 at = 0; at < more; at += CHUNK) {
        g_autoptr(GBytes) chunk = spool_read(rest, at, CHUNK, NULL);
        if (!chunk || !has_bytes_at(fd, (gint64)size + at, g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk)))
            return false;
    }
    return size == 0 || has_bytes_at(fd, 0, head, size);
}

static bool stage(const char *staged, const void *head, size_t size, Spool *rest, GError **error)
{
    g_auto(Fd) fd = open(staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || !fd_write_all(fd, head, size))
        return fail_errno(error, "Cannot write %s", staged);
    for (gint64 at = 0; rest && at < spool_size(rest); at += CHUNK) {
        g_autoptr(GBytes) chunk = spool_read(rest, at, CHUNK, error);
        if (!chunk)
            return false;
        if (!fd_write_all(fd, g_bytes_get_data(chunk, NULL), g_bytes_get_size(chunk)))
            return fail_errno(error, "Cannot write %s", staged);
    }
    if (fsync(fd) != 0)
        return fail_errno(error, "Cannot write %s", staged);
    return true;
}

/* What was a file in a student's last hand-in may be a folder in this one, and the other way round. */
static bool make_way(const OutFolder *out, const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    g_autoptr(GString) path = g_string_new(out->path);
    for (GStrv part = parts; *part; part++) {
        g_string_append_printf(path, "/%s", *part);
        bool wants_folder = part[1] != NULL;
        struct stat info;
        bool exists = lstat(path->str, &info) == 0;
        if (exists && S_ISDIR(info.st_mode) == wants_folder)
            continue;
        if (exists && !file_remove_tree(path->str, error))
            return false;
        if (wants_folder && mkdir(path->str, 0777) != 0)
            return fail_errno(error, "Cannot make the folder %s", path->str);
    }
    return true;
}

bool out_folder_write(OutFolder *out, const char *name, const void *head, size_t size, Spool *rest, GError **error)
{
    g_hash_table_add(out->written, g_strdup(name));
    g_autofree char *path = g_build_filename(out->path, name, NULL);
    if (is_unchanged(path, head, size, rest))
        return true;
    /* The lock makes one name enough, and so a kill leaves no litter among the results. */
    g_autofree char *staged = g_build_filename(out->work->folder, "staged", NULL);
    if (!stage(staged, head, size, rest, error) || !make_way(out, name, error))
        return false;
    return atomic_publish(staged, path, error);
}

bool out_folder_write_text(OutFolder *out, const char *name, const char *text, GError **error)
{
    return out_folder_write(out, name, text, strlen(text), NULL, error);
}

bool out_folder_sweep(OutFolder *out, const char *name, GError **error)
{
    if (g_hash_table_contains(out->written, name))
        return true;
    g_autofree char *path = g_build_filename(out->path, name, NULL);
    struct stat info;
    if (lstat(path, &info) != 0 || !S_ISDIR(info.st_mode))
        return file_remove_tree(path, error);
    g_auto(GStrv) entries = file_list(path, error);
    if (!entries)
        return false;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *child = g_strconcat(name, "/", *entry, NULL);
        if (!out_folder_sweep(out, child, error))
            return false;
    }
    if (rmdir(path) != 0 && errno != ENOTEMPTY && errno != EEXIST)
        return fail_errno(error, "Cannot remove %s", path);
    return true;
}
