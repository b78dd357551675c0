/* Filling the cache of problem versions from the grader, and reading them. */
#include "runner/worker/inputs.h"

#include <fcntl.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/cache/cache.h"
#include "grader/cache/folder.h"
#include "grader/cache/seal.h"
#include "grader/problem/snapshot.h"

#define MAX_READ 256
#define PATIENCE (10 * G_TIME_SPAN_MINUTE) /* with another slot that is fetching the same version */

struct Inputs {
    const Settings *settings;
    Cache *cache;
    CacheEntry *pinned;
    GHashTable *read; /* Problem by its entry's stamp, so that a version that was fetched again is read again */
};

Inputs *inputs_open(const Settings *settings, GError **error)
{
    /* Even with no room, the version in use is kept for the next job. */
    Cache *cache = cache_open(settings->cache, "inputs", MAX(settings->input_cache, 1), error);
    if (!cache)
        return NULL;
    Inputs *inputs = g_new(Inputs, 1);
    *inputs = (Inputs){.settings = settings, .cache = cache};
    inputs->read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)problem_unref);
    return inputs;
}

void inputs_free(Inputs *inputs)
{
    g_clear_pointer(&inputs->pinned, cache_entry_free);
    g_hash_table_unref(inputs->read);
    cache_free(inputs->cache);
    g_free(inputs);
}

/* The version's entry, which is empty unless it is `kept`. */
static CacheEntry *obtain(Inputs *inputs, const char *version, GError **error)
{
    if (!version || !problem_is_version(version)) {
        fail(error, ERROR_INVALID, "The job's input_hash is not 40 lower-case hex digits.");
        return NULL;
    }
    g_clear_pointer(&inputs->pinned, cache_entry_free);
    return cache_obtain(inputs->cache, version, PATIENCE, error);
}

static bool check_arrival(const char *folder, const char *version, GError **error)
{
    if (seal_check(folder, version, NULL, NULL))
        return true;
    return fail(error, ERROR_DAMAGED,
                "The grader's copy of problem version %s is damaged: its files do not match their hash. Install its "
                "package again, and rejudge.",
                version);
}

static bool download(Inputs *inputs, const char *version, InputFetch fetch, void *data, const char *folder,
                     GError **error)
{
    /* An entry that is never kept, so that the archive goes even if this process is killed. */
    g_autoptr(CacheEntry) scratch = cache_obtain(inputs->cache, digest_random(16).hex, 0, error);
    if (!scratch)
        return false;
    g_autofree char *archive = g_build_filename(scratch->path, "version.tar.gz", NULL);
    g_auto(Fd) fd = open(archive, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "Cannot make %s", archive);
    if (!fetch(fd, data, error))
        return false;
    if (!snapshot_extract(archive, version, inputs->settings, folder, error)) {
        g_prefix_error(error, "Problem version %s: ", version);
        return false;
    }
    /* The grader checks what it packs. gradefs 0.1.0 sends omegaUp's versions with no seal, so none is demanded. */
    if (!seal_is_written(folder))
        return true;
    return check_arrival(folder, version, error);
}

/* Takes the entry. */
static Problem *pin_and_read(Inputs *inputs, const char *version, CacheEntry *entry, GError **error)
{
    inputs->pinned = entry;
    if (!entry->kept)
        cache_keep(inputs->cache, version, entry);
    Problem *problem = g_hash_table_lookup(inputs->read, entry->stamp.hex);
    if (problem && g_str_equal(problem->version, version))
        return problem_ref(problem);
    problem = problem_open_as(entry->path, version, error);
    if (!problem || !entry->kept)
        return problem;
    if (g_hash_table_size(inputs->read) >= MAX_READ)
        g_hash_table_remove_all(inputs->read);
    g_hash_table_insert(inputs->read, g_strdup(entry->stamp.hex), problem_ref(problem));
    return problem;
}

Problem *inputs_get(Inputs *inputs, const char *version, InputFetch fetch, void *data, GError **error)
{
    g_autoptr(CacheEntry) entry = obtain(inputs, version, error);
    if (!entry)
        return NULL;
    if (!entry->kept && !download(inputs, version, fetch, data, entry->path, error))
        return NULL;
    return pin_and_read(inputs, version, g_steal_pointer(&entry), error);
}

Problem *inputs_copy(Inputs *inputs, const char *version, const char *folder, bool may_lack_seal, GError **error)
{
    g_autoptr(CacheEntry) entry = obtain(inputs, version, error);
    if (!entry)
        return NULL;
    if (!entry->kept) {
        if (!folder_copy(folder, entry->path, error))
            return NULL;
        bool can_check = !may_lack_seal || seal_is_written(entry->path);
        if (can_check && !check_arrival(entry->path, version, error))
            return NULL;
    }
    return pin_and_read(inputs, version, g_steal_pointer(&entry), error);
}
