/* Naming, publishing, packing and unpacking the folders of problem versions. */
#include "grader/problem/snapshot.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/hasher.h"
#include "grader/base/units.h"
#include "grader/problem/unpack.h"
#include "grader/store/atomic.h"

#define MANY_FILES 1000

/* Adds the relative paths of the files below `folder`/`below`, depth first and sorted. */
static bool list_files(const char *folder, const char *below, GPtrArray *files, GError **error)
{
    g_autofree char *here = g_build_filename(folder, below, NULL);
    g_auto(GStrv) names = file_list(here, error);
    for (GStrv name = names; name && *name; name++) {
        g_autofree char *relative = g_build_filename(below, *name, NULL);
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(files, g_steal_pointer(&relative));
        else if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !list_files(folder, relative, files, error))
            return false;
    }
    return names != NULL;
}

char *snapshot_hash(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!list_files(folder, "", files, error))
        return NULL;
    g_autoptr(Hasher) hasher = hasher_new();
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(folder, files->pdata[i], NULL);
        hasher_add_text(hasher, files->pdata[i]);
        if (!hasher_add_file(hasher, path, error))
            return NULL;
    }
    return hasher_finish(hasher);
}

/* For thousands of files, one sync of the whole file system is several times quicker than one of each. */
static bool sync_stage(const Stage *stage, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!list_files(stage->path, "", files, error))
        return false;
    if (files->len < MANY_FILES)
        return atomic_sync_tree(stage->path, error);
    return syncfs(stage->lock) == 0 || fail_errno(error, "Cannot sync %s", stage->path);
}

/* Another process may publish the same version at any moment, and then theirs is as good as ours. */
static bool publish(const Stage *stage, const char *store, const char *folder, bool sync, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        if (sync && !sync_stage(stage, error))
            return false;
        if (rename(stage->path, folder) != 0 && errno != ENOTEMPTY && errno != EEXIST)
            return fail_errno(error, "Cannot make %s", folder);
    }
    return !sync || atomic_sync(store, error);
}

static bool check_file(const Problem *problem, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(problem->folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail(error, ERROR_INVALID, "settings.json needs %s, which the problem does not have. Add it.", name);
}

/* Only a folder that can be judged may take a version's name, as it is never looked at again. */
static bool check_stage(const Stage *stage, const char *version, GError **error)
{
    g_autoptr(Problem) problem = problem_open_as(stage->path, version, error);
    for (size_t i = 0; problem && i < problem->plan.case_count; i++) {
        g_autofree char *input = g_strconcat("cases/", problem->plan.cases[i].name, ".in", NULL);
        if (!check_file(problem, input, error))
            return false;
    }
    return problem != NULL;
}

static Problem *seal_as(const Stage *stage, const char *version, const char *store, bool sync, GError **error)
{
    g_autofree char *folder = g_build_filename(store, version, NULL);
    bool sealed = check_stage(stage, version, error) && publish(stage, store, folder, sync, error);
    return sealed ? problem_open(folder, error) : NULL;
}

Problem *snapshot_seal(const Stage *stage, const char *store, bool sync, GError **error)
{
    g_autofree char *version = snapshot_hash(stage->path, error);
    return version ? seal_as(stage, version, store, sync, error) : NULL;
}

Problem *snapshot_unpack(const char *archive, const char *version, const Settings *settings, const char *store,
                         GError **error)
{
    if (!problem_is_version(version)) {
        fail(error, ERROR_INVALID, "A problem version must be 40 lower-case hex digits.");
        return NULL;
    }
    g_autoptr(Stage) stage = stage_new(store, error);
    bool unpacked = stage && unpack_archive(archive, stage->path, settings, error);
    Problem *problem = unpacked ? seal_as(stage, version, store, true, error) : NULL;
    if (!problem)
        g_prefix_error(error, "Problem version %s: ", version);
    return problem;
}

static bool fail_to_pack(struct archive *tar, GError **error)
{
    errno = archive_errno(tar) > 0 ? archive_errno(tar) : EIO;
    return fail_errno(error, "Cannot write a problem's archive");
}

static bool pack_file(struct archive *tar, const char *folder, const char *name, gint64 *size, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return fail_errno(error, "Cannot read %s", path);
    *size += info.st_size;

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, info.st_size);
    bool written = archive_write_header(tar, entry) == ARCHIVE_OK;
    archive_entry_free(entry);

    char block[64 * KIB];
    ssize_t count = 0;
    while (written && (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        written = archive_write_data(tar, block, count) == count;
    if (count < 0)
        return fail_errno(error, "Cannot read %s", path);
    return written || fail_to_pack(tar, error);
}

bool snapshot_pack(const char *folder, int fd, gint64 *size, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!list_files(folder, "", files, error))
        return false;
    struct archive *tar = archive_write_new();
    bool done =
        (archive_write_set_format_gnutar(tar) == ARCHIVE_OK && archive_write_add_filter_gzip(tar) == ARCHIVE_OK &&
         archive_write_set_options(tar, "gzip:!timestamp,gzip:compression-level=1") == ARCHIVE_OK &&
         archive_write_set_bytes_in_last_block(tar, 1) == ARCHIVE_OK && archive_write_open_fd(tar, fd) == ARCHIVE_OK) ||
        fail_to_pack(tar, error);
    *size = 0;
    for (guint i = 0; done && i < files->len; i++)
        done = pack_file(tar, folder, files->pdata[i], size, error);
    done = done && (archive_write_close(tar) == ARCHIVE_OK || fail_to_pack(tar, error));
    archive_write_free(tar);
    return done;
}

void snapshot_touch(const Problem *problem)
{
    if (utimensat(AT_FDCWD, problem->folder, NULL, 0) != 0)
        g_debug("cannot mark %s as used", problem->folder);
}

typedef struct {
    const char *version;
    time_t used;
} Kept;

static int newest_first(const void *a, const void *b)
{
    time_t left = ((const Kept *)a)->used, right = ((const Kept *)b)->used;
    return (left < right) - (left > right);
}

/* By way of a stage, so that no half-removed folder keeps a version's name. */
static void withdraw(const char *folder, const char *store)
{
    g_autoptr(Stage) stage = stage_new(store, NULL);
    g_autofree char *aside = stage ? g_build_filename(stage->path, "old", NULL) : NULL;
    if (!aside || rename(folder, aside) != 0)
        g_debug("cannot remove %s", folder);
}

void snapshot_trim(const char *store, gint64 room)
{
    g_auto(GStrv) names = file_list(store, NULL);
    g_autoptr(GArray) versions = g_array_new(FALSE, FALSE, sizeof(Kept));
    for (GStrv name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(store, *name, NULL);
        struct stat info;
        if (problem_is_version(*name) && stat(folder, &info) == 0)
            g_array_append_vals(versions, (&(Kept){*name, info.st_mtime}), 1);
    }
    g_array_sort(versions, newest_first);
    time_t yesterday = time(NULL) - G_TIME_SPAN_DAY / G_USEC_PER_SEC;
    if (versions->len == 0 || g_array_index(versions, Kept, versions->len - 1).used >= yesterday)
        return;
    for (guint i = 0; i < versions->len; i++) {
        const Kept *kept = &g_array_index(versions, Kept, i);
        g_autofree char *folder = g_build_filename(store, kept->version, NULL);
        room -= file_tree_size(folder);
        if (room < 0 && kept->used < yesterday)
            withdraw(folder, store);
    }
}
