/* The cache of ephemeral runs: their rows are in a database in memory, and their problems in the tmp folder. */
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/core/internal.h"
#include "grader/problem/snapshot.h"
#include "grader/store/atomic.h"

/* Ids rise from here, so that they list in order and stay negative. */
#define FIRST_ID (G_MININT64 / 2)
#define ROW_OVERHEAD (2 * KIB)

typedef struct {
    gint64 run_id, size;
    gint64 pinned; /* its size until it is final, then 0. Only then can it be evicted. */
    char version[sizeof(((Problem *)NULL)->version)];
} Ephemeral;

void ephemerals_init(Core *core)
{
    core->ephemerals_by_run = g_hash_table_new(g_int64_hash, g_int64_equal);
    core->ephemeral_versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void hold_version(Core *core, const char *version)
{
    int *runs = g_hash_table_lookup(core->ephemeral_versions, version);
    if (!runs)
        g_hash_table_insert(core->ephemeral_versions, g_strdup(version), runs = g_new0(int, 1));
    ++*runs;
}

static void release_version(Core *core, const char *version)
{
    int *runs = g_hash_table_lookup(core->ephemeral_versions, version);
    if (--*runs)
        return;
    g_hash_table_remove(core->ephemeral_versions, version);
    problem_forget(core, version);
    g_autofree char *folder = g_build_filename(core->tmp_folder, EPHEMERAL_FOLDER, version, NULL);
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(folder, &error))
        g_warning("%s", error->message);
}

static bool has_room(Core *core, gint64 size, GError **error)
{
    gint64 room = core->settings->ephemeral_cache;
    g_autofree char *limit = size_text(room);
    if (size > room)
        return fail(error, ERROR_TOO_BIG, "The inline problem is larger than %s (ephemeral_cache).", limit);
    return core->ephemeral_pinned + size <= room ||
           fail(error, ERROR_BUSY, "Waiting ephemeral runs fill their %s (ephemeral_cache). Try later.", limit);
}

bool ephemeral_admit(Core *core, Submission *submission, bool scored_by_weight, Run *run, GError **error)
{
    g_autofree char *store = g_build_filename(core->tmp_folder, EPHEMERAL_FOLDER, NULL);
    g_auto(Fraction) weight;
    mpq_init(weight);
    gint64 size = 0;
    if (atomic_make_folder(store, 0700, error))
        submission->version = snapshot_from_inline(submission->input, core->settings, store, weight, &size, error);
    if (!submission->version)
        return false;
    size += (gint64)g_bytes_get_size(submission->source) + ROW_OVERHEAD;
    hold_version(core, submission->version->version);
    if (!has_room(core, size, error)) {
        release_version(core, submission->version->version);
        return false;
    }
    Ephemeral *ephemeral = g_new(Ephemeral, 1);
    *ephemeral = (Ephemeral){FIRST_ID + ++core->last_ephemeral, size, size};
    g_strlcpy(ephemeral->version, submission->version->version, sizeof ephemeral->version);
    g_queue_push_tail(&core->ephemerals, ephemeral);
    g_hash_table_insert(core->ephemerals_by_run, &ephemeral->run_id, ephemeral);
    core->ephemeral_size += size;
    core->ephemeral_pinned += size;
    run->id = ephemeral->run_id;
    run->version = g_strdup(ephemeral->version);
    if (scored_by_weight) {
        g_free(run->max_score);
        run->max_score = fraction_text(weight);
    }
    return true;
}

void ephemeral_charge(Core *core, gint64 run_id, gint64 size)
{
    Ephemeral *ephemeral = g_hash_table_lookup(core->ephemerals_by_run, &run_id);
    ephemeral->size += size;
    core->ephemeral_size += size;
}

void ephemeral_refresh(Core *core, gint64 run_id)
{
    Ephemeral *ephemeral = g_hash_table_lookup(core->ephemerals_by_run, &run_id);
    if (core_is_final(core, run_id)) {
        core->ephemeral_pinned -= ephemeral->pinned;
        ephemeral->pinned = 0;
    }
}

/* The newest stays, so that whoever sent it can read its result. */
void ephemerals_trim(Core *core)
{
    GList *next = core->ephemerals.head;
    while (core->ephemeral_size > core->settings->ephemeral_cache && next != core->ephemerals.tail) {
        GList *link = next;
        next = link->next;
        Ephemeral *ephemeral = link->data;
        if (ephemeral->pinned)
            continue;
        g_hash_table_remove(core->ephemerals_by_run, &ephemeral->run_id);
        g_queue_delete_link(&core->ephemerals, link);
        core->ephemeral_size -= ephemeral->size;
        store_delete_run(core->ephemeral_db, ephemeral->run_id);
        g_autoptr(GError) error = NULL;
        if (!db_commit(core->ephemeral_db, &error))
            g_warning("%s", error->message);
        release_version(core, ephemeral->version);
        g_free(ephemeral);
    }
}

void ephemerals_clear(Core *core)
{
    g_hash_table_unref(core->ephemerals_by_run);
    g_hash_table_unref(core->ephemeral_versions);
    g_queue_clear_full(&core->ephemerals, g_free);
}
