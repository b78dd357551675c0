/* Admitting ephemeral runs, and evicting the oldest with their problems. */
#include "grader/core/ephemeral.h"

#include <stdio.h>

#include "grader/base/digest.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/core/lookup.h"
#include "grader/problem/snapshot.h"
#include "grader/store/atomic.h"

#define FOLDER "ephemeral"

/* Ids rise from here, so that they list in order and stay negative. */
#define FIRST_ID (G_MININT64 / 2)
#define ROW_OVERHEAD (2 * KIB)

typedef struct {
    InlineProblem *unpacked;
    int runs;
} SharedVersion;

typedef struct {
    gint64 run_id, size;
    gint64 pinned; /* its size until it is final, then 0. Only then can it be evicted. */
    SharedVersion *version;
} EphemeralRun;

struct EphemeralCache {
    GQueue runs; /* the oldest first */
    GHashTable *by_run, *versions;
    gint64 size, pinned; /* bytes */
    gint64 admitted;
};

static void inline_problem_free(void *data)
{
    InlineProblem *unpacked = data;
    g_clear_pointer(&unpacked->problem, problem_unref);
    g_free(unpacked->folder);
    g_free(unpacked);
}

static void shared_version_free(void *data)
{
    inline_problem_free(((SharedVersion *)data)->unpacked);
    g_free(data);
}

EphemeralCache *ephemerals_new(void)
{
    EphemeralCache *cache = g_new0(EphemeralCache, 1);
    cache->by_run = g_hash_table_new(g_int64_hash, g_int64_equal);
    cache->versions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, shared_version_free);
    return cache;
}

void ephemerals_free(EphemeralCache *cache)
{
    g_hash_table_unref(cache->by_run);
    g_hash_table_unref(cache->versions);
    g_queue_clear_full(&cache->runs, g_free);
    g_free(cache);
}

static void remove_folder(void *data)
{
    const InlineProblem *unpacked = data;
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(unpacked->folder, &error))
        g_warning("%s", error->message);
}

InlineProblem *inline_problem_unpack(const Core *core, const Submission *submission, mpq_t total_weight, GError **error)
{
    g_autofree char *parent = g_build_filename(core->tmp_folder, FOLDER, NULL);
    if (!atomic_make_folder(parent, 0700, error))
        return NULL;
    InlineProblem *unpacked = g_new0(InlineProblem, 1);
    unpacked->folder = g_build_filename(parent, digest_random(8).hex, NULL);
    if (g_mkdir_with_parents(unpacked->folder, 0700) != 0)
        fail_errno(error, "Cannot make %s", unpacked->folder);
    else if (submission->like)
        unpacked->problem = snapshot_for_try(submission->input, submission->like, core->settings, unpacked->folder,
                                             &unpacked->size, error);
    else
        unpacked->problem = snapshot_from_inline(submission->input, core->settings, unpacked->folder, total_weight,
                                                 &unpacked->size, error);
    if (unpacked->problem)
        return unpacked;
    remove_folder(unpacked);
    inline_problem_free(unpacked);
    return NULL;
}

/* The folder leaves the cache at once, by a rename. Removing its files is the slow part. */
void inline_problem_discard(Core *core, InlineProblem *unpacked)
{
    g_autofree char *aside = g_strconcat(core->tmp_folder, "/.evicted-", digest_random(8).hex, NULL);
    if (rename(unpacked->folder, aside) == 0) {
        g_free(unpacked->folder);
        unpacked->folder = g_steal_pointer(&aside);
    }
    core_offload(core, remove_folder, inline_problem_free, unpacked);
}

static SharedVersion *share_version(EphemeralCache *cache, InlineProblem **unpacked)
{
    char *name = (*unpacked)->problem->version;
    SharedVersion *version = g_hash_table_lookup(cache->versions, name);
    if (!version) {
        version = g_new0(SharedVersion, 1);
        version->unpacked = g_steal_pointer(unpacked);
        g_hash_table_insert(cache->versions, name, version);
    }
    version->runs++;
    return version;
}

static void release_version(Core *core, SharedVersion *version)
{
    version->runs--;
    if (version->runs > 0)
        return;
    g_hash_table_steal(core->ephemerals->versions, version->unpacked->problem->version);
    inline_problem_discard(core, version->unpacked);
    g_free(version);
}

static bool has_room(Core *core, gint64 size, GError **error)
{
    gint64 room = core->settings->ephemeral_cache;
    g_autofree char *limit = size_text(room);
    if (size > room)
        return fail(error, ERROR_TOO_BIG, "The inline problem is larger than %s (ephemeral_cache).", limit);
    if (core->ephemerals->pinned + size > room)
        return fail(error, ERROR_BUSY, "Waiting ephemeral runs fill their %s (ephemeral_cache). Try later.", limit);
    return true;
}

gint64 ephemeral_admit(Core *core, InlineProblem **unpacked, gint64 source_size, GError **error)
{
    EphemeralCache *cache = core->ephemerals;
    gint64 size = (*unpacked)->size + source_size + ROW_OVERHEAD;
    if (!has_room(core, size, error))
        return 0;
    cache->admitted++;
    EphemeralRun *run = g_new(EphemeralRun, 1);
    *run = (EphemeralRun){FIRST_ID + cache->admitted, size, size, share_version(cache, unpacked)};
    g_queue_push_tail(&cache->runs, run);
    g_hash_table_insert(cache->by_run, &run->run_id, run);
    cache->size += size;
    cache->pinned += size;
    return run->run_id;
}

void ephemeral_charge(Core *core, gint64 run_id, gint64 size)
{
    EphemeralRun *run = g_hash_table_lookup(core->ephemerals->by_run, &run_id);
    run->size += size;
    core->ephemerals->size += size;
}

void ephemeral_refresh(Core *core, gint64 run_id)
{
    EphemeralRun *run = g_hash_table_lookup(core->ephemerals->by_run, &run_id);
    if (core_is_final(core, run_id)) {
        core->ephemerals->pinned -= run->pinned;
        run->pinned = 0;
    }
}

static void evict(Core *core, GList *link)
{
    EphemeralCache *cache = core->ephemerals;
    g_autofree EphemeralRun *run = link->data;
    g_hash_table_remove(cache->by_run, &run->run_id);
    g_queue_delete_link(&cache->runs, link);
    cache->size -= run->size;
    store_delete_run(core->ephemeral_db, run->run_id);
    g_autoptr(GError) error = NULL;
    if (!db_commit(core->ephemeral_db, &error))
        g_warning("%s", error->message);
    release_version(core, run->version);
}

/* The newest stays, so that whoever sent it can read its result. */
void ephemerals_trim(Core *core)
{
    EphemeralCache *cache = core->ephemerals;
    GList *next = cache->runs.head;
    while (cache->size > core->settings->ephemeral_cache && next != cache->runs.tail) {
        GList *link = next;
        next = link->next;
        if (!((EphemeralRun *)link->data)->pinned)
            evict(core, link);
    }
}

Problem *ephemeral_problem(Core *core, const char *version)
{
    const SharedVersion *shared = g_hash_table_lookup(core->ephemerals->versions, version);
    return shared ? problem_ref(shared->unpacked->problem) : NULL;
}

bool ephemerals_exist(Core *core)
{
    return core->ephemerals->runs.length > 0;
}

gint64 ephemerals_admitted(Core *core)
{
    return core->ephemerals->admitted;
}
