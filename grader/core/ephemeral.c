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
    char version[sizeof(((Problem *)NULL)->version)];
} Ephemeral;

static void remove_version(Core *core, const char *version)
{
    for (GList *other = core->ephemerals.head; other; other = other->next)
        if (g_str_equal(((Ephemeral *)other->data)->version, version))
            return;
    problem_forget(core, version);
    g_autofree char *folder = g_build_filename(core->tmp_folder, EPHEMERAL_FOLDER, version, NULL);
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(folder, &error))
        g_warning("%s", error->message);
}

static bool is_unfinished(Core *core, gint64 run_id)
{
    Unfinished row;
    return store_unfinished(core->ephemeral_db, run_id, &row);
}

/* Runs that are not final cannot be evicted, so they alone can fill the cache. */
static gint64 unfinished_size(Core *core)
{
    gint64 size = 0;
    for (GList *link = core->ephemerals.head; link; link = link->next) {
        const Ephemeral *ephemeral = link->data;
        size += is_unfinished(core, ephemeral->run_id) ? ephemeral->size : 0;
    }
    return size;
}

static bool has_room(Core *core, gint64 size, GError **error)
{
    gint64 room = core->settings->ephemeral_cache;
    g_autofree char *limit = size_text(room);
    if (size > room)
        return fail(error, ERROR_TOO_BIG, "The inline problem is larger than %s (ephemeral_cache).", limit);
    return core->ephemeral_size + size <= room || unfinished_size(core) + size <= room ||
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
    if (!has_room(core, size, error)) {
        remove_version(core, submission->version->version);
        return false;
    }
    Ephemeral *ephemeral = g_new(Ephemeral, 1);
    *ephemeral = (Ephemeral){FIRST_ID + ++core->last_ephemeral, size};
    g_strlcpy(ephemeral->version, submission->version->version, sizeof ephemeral->version);
    g_queue_push_tail(&core->ephemerals, ephemeral);
    core->ephemeral_size += size;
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
    for (GList *link = core->ephemerals.tail; link; link = link->prev) {
        Ephemeral *ephemeral = link->data;
        if (ephemeral->run_id == run_id) {
            ephemeral->size += size;
            core->ephemeral_size += size;
            return;
        }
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
        if (is_unfinished(core, ephemeral->run_id))
            continue;
        g_queue_delete_link(&core->ephemerals, link);
        core->ephemeral_size -= ephemeral->size;
        store_delete_run(core->ephemeral_db, ephemeral->run_id);
        g_autoptr(GError) error = NULL;
        if (!db_commit(core->ephemeral_db, &error))
            g_warning("%s", error->message);
        remove_version(core, ephemeral->version);
        g_free(ephemeral);
    }
}

void ephemerals_clear(Core *core)
{
    g_queue_clear_full(&core->ephemerals, g_free);
}
