/* Naming, publishing, packing and unpacking the folders of problem versions. */
#include "grader/problem/snapshot.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/cache/cache.h"
#include "grader/cache/folder.h"
#include "grader/cache/seal.h"
#include "grader/problem/unpack.h"
#include "grader/store/atomic.h"

char *snapshot_hash(const char *folder, GError **error)
{
    return seal_hash(folder, error);
}

static bool check_version(const char *folder, const char *version, Digest *stamp, GError **error)
{
    g_autoptr(GError) damage = NULL;
    if (seal_check(folder, version, stamp, &damage))
        return true;
    return fail(error, ERROR_DAMAGED, "The problem's data in %s Install its package again, and rejudge.",
                damage->message);
}

bool snapshot_check(const Problem *problem, Digest *stamp, GError **error)
{
    /* A stage on which solutions are being timed is no version yet. */
    if (!problem_is_version(problem->version))
        return true;
    return check_version(problem->folder, problem->version, stamp, error);
}

Problem *snapshot_open(const char *folder, GError **error)
{
    g_autofree char *version = g_path_get_basename(folder);
    Digest stamp = {{0}};
    if (!check_version(folder, version, &stamp, error))
        return NULL;
    g_autoptr(Problem) problem = problem_open(folder, error);
    if (!problem || !check_version(folder, version, &stamp, error))
        return NULL;
    return g_steal_pointer(&problem);
}

/* By way of a stage, so that no half-removed folder keeps a version's name. */
static bool remove_if_damaged(const char *store, const char *folder, const char *version, GError **error)
{
    g_autoptr(GError) damage = NULL;
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) || seal_check(folder, version, NULL, &damage))
        return true;
    g_warning("%s It is replaced by a good copy.", damage->message);
    g_autoptr(Stage) bin = stage_new(store, error);
    if (!bin)
        return false;
    g_autofree char *aside = g_build_filename(bin->path, "damaged", NULL);
    if (rename(folder, aside) != 0 && errno != ENOENT)
        return fail_errno(error, "Cannot remove the damaged %s", folder);
    return true;
}

/* Another process may publish the same version at any moment, and then theirs is as good as ours. */
static bool publish(const Stage *stage, const char *store, const char *folder, bool sync, GError **error)
{
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        if (sync && !folder_sync(stage->path, error))
            return false;
        if (rename(stage->path, folder) != 0 && errno != ENOTEMPTY && errno != EEXIST)
            return fail_errno(error, "Cannot make %s", folder);
    }
    return !sync || atomic_sync(store, error);
}

static bool check_input(const Problem *problem, size_t index, GError **error)
{
    g_autofree char *path = problem_case_path(problem, index, ".in");
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    return fail(error, ERROR_INVALID, "settings.json needs cases/%s.in, which the problem does not have. Add it.",
                problem->plan.cases[index].name);
}

/* Only a folder that can be judged may take a version's name. */
static bool check_complete(const char *folder, const char *version, GError **error)
{
    g_autoptr(Problem) problem = problem_open_as(folder, version, error);
    if (!problem)
        return false;
    for (size_t i = 0; i < problem->plan.case_count; i++)
        if (!check_input(problem, i, error))
            return false;
    return true;
}

static Problem *publish_as(const Stage *stage, const char *version, const char *store, bool sync, GError **error)
{
    g_autofree char *folder = g_build_filename(store, version, NULL);
    if (!remove_if_damaged(store, folder, version, error))
        return NULL;
    if (!publish(stage, store, folder, sync, error))
        return NULL;
    return problem_open(folder, error);
}

Problem *snapshot_seal(const Stage *stage, const char *store, bool sync, GError **error)
{
    g_autofree char *version = seal_hash(stage->path, error);
    if (!version || !check_complete(stage->path, version, error))
        return NULL;
    return publish_as(stage, version, store, sync, error);
}

bool snapshot_extract(const char *archive, const char *version, const Settings *settings, const char *folder,
                      GError **error)
{
    if (!unpack_archive(archive, folder, settings, error))
        return false;
    return check_complete(folder, version, error);
}

static Problem *unpack_version(const char *archive, const char *version, const Settings *settings, const char *store,
                               GError **error)
{
    g_autoptr(Stage) stage = stage_new(store, error);
    if (!stage || !snapshot_extract(archive, version, settings, stage->path, error))
        return NULL;
    if (!seal_write(stage->path, version, SEAL_CONTENT, NULL, error))
        return NULL;
    return publish_as(stage, version, store, true, error);
}

Problem *snapshot_unpack(const char *archive, const char *version, const Settings *settings, const char *store,
                         GError **error)
{
    if (!problem_is_version(version)) {
        fail(error, ERROR_INVALID, "A problem version must be 40 lower-case hex digits.");
        return NULL;
    }
    Problem *problem = unpack_version(archive, version, settings, store, error);
    if (!problem)
        g_prefix_error(error, "Problem version %s: ", version);
    return problem;
}

void snapshot_adopt(const char *store)
{
    g_auto(GStrv) names = file_list(store, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(store, *name, NULL);
        if (!problem_is_version(*name) || seal_is_written(folder))
            continue;
        /* One that lacks files is left unsealed, and so counts as damaged. */
        g_autoptr(GError) error = NULL;
        if (!check_complete(folder, *name, &error) || !seal_write(folder, *name, SEAL_CONTENT, NULL, &error))
            g_warning("Cannot seal %s: %s", folder, error->message);
    }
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
    if (!written)
        return fail_to_pack(tar, error);
    return true;
}

static bool start_archive(struct archive *tar, int fd)
{
    return archive_write_set_format_gnutar(tar) == ARCHIVE_OK && archive_write_add_filter_gzip(tar) == ARCHIVE_OK &&
           archive_write_set_options(tar, "gzip:!timestamp,gzip:compression-level=1") == ARCHIVE_OK &&
           archive_write_set_bytes_in_last_block(tar, 1) == ARCHIVE_OK && archive_write_open_fd(tar, fd) == ARCHIVE_OK;
}

static bool pack_folder(struct archive *tar, const char *folder, int fd, gint64 *size, GError **error)
{
    g_autoptr(GArray) files = folder_files(folder, error);
    if (!files)
        return false;
    if (!start_archive(tar, fd))
        return fail_to_pack(tar, error);
    for (guint i = 0; i < files->len; i++)
        if (!pack_file(tar, folder, g_array_index(files, FolderFile, i).name, size, error))
            return false;
    if (archive_write_close(tar) != ARCHIVE_OK)
        return fail_to_pack(tar, error);
    return true;
}

bool snapshot_pack(const Problem *problem, int fd, gint64 *size, GError **error)
{
    Digest stamp = {{0}};
    if (!snapshot_check(problem, &stamp, error))
        return false;
    *size = 0;
    struct archive *tar = archive_write_new();
    bool packed = pack_folder(tar, problem->folder, fd, size, error);
    archive_write_free(tar);
    if (!packed)
        return false;
    return snapshot_check(problem, &stamp, error);
}

void snapshot_touch(const Problem *problem)
{
    if (utimensat(AT_FDCWD, problem->folder, NULL, 0) != 0)
        g_debug("cannot mark %s as used", problem->folder);
}

static bool was_used_lately(const char *version, gint64 used_at, void *unused)
{
    return used_at >= g_get_real_time() - G_TIME_SPAN_DAY;
}

void snapshot_trim(const char *store, gint64 room)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Cache) cache = cache_open(store, "", room, &error);
    if (cache)
        cache_trim(cache, room, was_used_lately, NULL);
    else
        g_warning("%s", error->message);
}
