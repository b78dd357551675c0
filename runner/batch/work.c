/* The work folder. */
#include "runner/batch/work.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"

#define SHARD_SUFFIX ".jsonl"
#define PART_PREFIX "part-"
#define PART_SUFFIX ".json"
#define TOTAL "total.json"

static bool take_lock(int fd, const char *folder, GError **error)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        g_message("Waiting for another command to finish with %s.", folder);
    if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0)
        return fail_errno(error, "Cannot lock %s", folder);
    return true;
}

WorkFolder *work_open(const char *folder, const Settings *settings, GError **error)
{
    g_auto(Fd) lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        fail_errno(error, "Cannot open the work folder %s", folder);
        return NULL;
    }
    if (!take_lock(lock, folder, error))
        return NULL;
    WorkFolder *work = g_new(WorkFolder, 1);
    *work = (WorkFolder){
        .settings = settings,
        .folder = g_strdup(folder),
        .in = g_build_filename(folder, "in", NULL),
        .out = g_build_filename(folder, "out", NULL),
        .problems = g_build_filename(folder, "problems", NULL),
        .total = g_build_filename(folder, "out", TOTAL, NULL),
        .daily = g_build_filename(folder, "out", "daily.jsonl", NULL),
        .ledger = g_build_filename(folder, "ledger.jsonl", NULL),
        .trail = g_build_filename(folder, ".running", NULL),
        .lock = g_steal_fd(&lock),
    };
    return work;
}

void work_free(WorkFolder *work)
{
    char *const paths[] = {work->folder, work->in,    work->out,    work->problems,
                           work->total,  work->daily, work->ledger, work->trail};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        g_free(paths[i]);
    fd_clear(&work->lock);
    g_free(work);
}

char *work_shard_path(const WorkFolder *work, const char *shard)
{
    return g_strconcat(work->in, "/", shard, SHARD_SUFFIX, NULL);
}

char *work_part_path(const WorkFolder *work, const char *shard)
{
    return g_strconcat(work->out, "/" PART_PREFIX, shard, PART_SUFFIX, NULL);
}

/* What lies between the prefix and the suffix of a file's name, or NULL. macOS and Emacs put companions beside it. */
static char *stem_of(const char *folder, const char *name, const char *prefix, const char *suffix)
{
    size_t around = strlen(prefix) + strlen(suffix);
    if (strlen(name) <= around || !g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, suffix) ||
        g_str_has_prefix(name, "._") || g_str_has_prefix(name, ".#"))
        return NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? NULL : g_strndup(name + strlen(prefix), strlen(name) - around);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GStrv list_stems(const char *folder, const char *prefix, const char *suffix, GError **error)
{
    g_auto(GStrv) names = file_list(folder, error);
    if (!names)
        return NULL;
    g_autoptr(GStrvBuilder) stems = g_strv_builder_new();
    for (char **name = names; *name; name++) {
        g_autofree char *stem = stem_of(folder, *name, prefix, suffix);
        if (stem && !g_utf8_validate(stem, -1, NULL)) {
            fail(error, ERROR_INVALID, "The name of %s/%s is not UTF-8. Rename the file.", folder, *name);
            return NULL;
        }
        if (stem)
            g_strv_builder_add(stems, stem);
    }
    GStrv sorted = g_strv_builder_end(stems);
    qsort(sorted, g_strv_length(sorted), sizeof *sorted, by_name);
    return sorted;
}

GStrv work_shards(const WorkFolder *work, GError **error)
{
    if (g_file_test(work->in, G_FILE_TEST_IS_DIR))
        return list_stems(work->in, "", SHARD_SUFFIX, error);
    fail(error, ERROR_NOT_FOUND, "There is no folder %s. Put the shards there, as NAME" SHARD_SUFFIX ".", work->in);
    return NULL;
}

GStrv work_parts(const WorkFolder *work, GError **error)
{
    if (g_file_test(work->out, G_FILE_TEST_IS_DIR))
        return list_stems(work->out, PART_PREFIX, PART_SUFFIX, error);
    fail(error, ERROR_NOT_FOUND, "There is no folder %s. `gradefs batch run` makes it.", work->out);
    return NULL;
}

void work_warn_of_strays(const WorkFolder *work)
{
    g_auto(GStrv) parts = work_parts(work, NULL), names = file_list(work->in, NULL);
    for (char **shard = parts; shard && *shard; shard++) {
        g_autofree char *input = work_shard_path(work, *shard), *part = work_part_path(work, *shard);
        if (!g_file_test(input, G_FILE_TEST_EXISTS))
            g_warning("%s is gone, but %s still counts in the total. Remove the part if it should not.", input, part);
    }
    for (char **name = names; name && *name; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (g_str_has_suffix(lower, SHARD_SUFFIX) && !g_str_has_suffix(*name, SHARD_SUFFIX))
            g_warning("%s/%s does not count: a shard's name ends in " SHARD_SUFFIX ", in lower case.", work->in, *name);
    }
}

bool work_prepare_out(const WorkFolder *work, GError **error)
{
    g_auto(GStrv) names = atomic_make_folder(work->out, 0777, error) ? file_list(work->out, error) : NULL;
    for (char **name = names; name && *name; name++) {
        if (!g_str_has_prefix(*name, "." PART_PREFIX) && !g_str_has_prefix(*name, "." TOTAL "."))
            continue;
        g_autofree char *path = g_build_filename(work->out, *name, NULL);
        if (unlink(path) != 0)
            return fail_errno(error, "Cannot remove %s", path);
    }
    return names != NULL;
}
