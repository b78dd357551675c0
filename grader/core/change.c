/* Group commit: all the changes that are parked, in one transaction. */
#include "grader/core/change.h"

#include "grader/core/contests.h"
#include "grader/core/ephemeral.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"
#include "grader/core/scheduler.h"

#define SYNC_DELAY (2 * G_TIME_SPAN_SECOND)

/* A sync takes as long as there is to write, so the ledger's file has one sooner when it grows fast. */
#define SYNC_SIZE (256 * KIB)

/* How soon a sync is tried again that came while commits were held. */
#define HELD_SYNC_DELAY (50 * G_TIME_SPAN_MILLISECOND)

/* The writes that can fail. Each stays at fault until the same write works. */
typedef enum {
    FAULT_COMMIT,
    FAULT_APPEND,
    FAULT_SYNC,
    FAULT_COUNT,
} Fault;

struct Committer {
    GPtrArray *parked;
    GArray *touched, *finals; /* run ids, of the transaction in hand */
    GError *faults[FAULT_COUNT];
    gint64 sync_at;    /* of the ledger's file: monotonic, in microseconds; 0 if none is needed */
    gint64 unsynced;   /* bytes, of that file */
    GRecMutex writing; /* locked by the core while it writes, and by whoever holds commits */
    atomic_bool held;  /* set before that lock is asked for, so that a busy core cannot keep it for ever */
};

Committer *committer_new(void)
{
    Committer *committer = g_new0(Committer, 1);
    g_rec_mutex_init(&committer->writing);
    committer->parked = g_ptr_array_new();
    committer->touched = g_array_new(FALSE, FALSE, sizeof(gint64));
    committer->finals = g_array_new(FALSE, FALSE, sizeof(gint64));
    return committer;
}

void committer_free(Committer *committer)
{
    g_ptr_array_unref(committer->parked);
    g_array_unref(committer->touched);
    g_array_unref(committer->finals);
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        g_clear_error(&committer->faults[fault]);
    g_rec_mutex_clear(&committer->writing);
    g_free(committer);
}

void core_hold_commits(Core *core)
{
    core->committer->held = true;
    g_rec_mutex_lock(&core->committer->writing);
}

void core_release_commits(Core *core)
{
    g_rec_mutex_unlock(&core->committer->writing);
    core->committer->held = false;
    g_main_context_wakeup(NULL);
}

/* False if commits are held. */
static bool begin_writing(Core *core)
{
    return !core->committer->held && g_rec_mutex_trylock(&core->committer->writing);
}

static void end_writing(Core *core)
{
    g_rec_mutex_unlock(&core->committer->writing);
}

bool changes_are_due(Core *core)
{
    return core->committer->parked->len > 0 && !core->committer->held;
}

bool changes_await_release(Core *core)
{
    if (!core->committer->parked->len)
        return false;
    g_rec_mutex_lock(&core->committer->writing);
    g_rec_mutex_unlock(&core->committer->writing);
    return true;
}

void change_touch_run(Core *core, gint64 run_id, bool final)
{
    g_array_append_val(core->committer->touched, run_id);
    if (final)
        g_array_append_val(core->committer->finals, run_id);
}

gint64 changes_runs_queued(Core *core)
{
    return core->committer->touched->len - core->committer->finals->len;
}

void change_park(Core *core, Change *change)
{
    g_ptr_array_add(core->committer->parked, change);
}

bool change_needs_no_rewinding(Core *core, Change *change)
{
    return true;
}

void change_refuse(CoreDone done, void *data, const GError *error)
{
    if (done)
        done(0, error, data);
}

/* Keeps the fault for status, and logs it once however long it lasts. */
static void note_fault(Core *core, Fault which, const GError *error)
{
    static const char *const MENDED[FAULT_COUNT] = {[FAULT_COMMIT] = "The store can be written again.",
                                                    [FAULT_APPEND] = "The ledger's file can be written again.",
                                                    [FAULT_SYNC] = "The ledger's file can be synced again."};
    GError **fault = &core->committer->faults[which];
    if (error && (!*fault || !g_str_equal((*fault)->message, error->message)))
        g_critical("%s", error->message);
    else if (!error && *fault)
        g_message("%s", MENDED[which]);
    g_clear_error(fault);
    *fault = error ? g_error_copy(error) : NULL;
}

/* False if commits are held. */
static bool ledger_sync_now(Core *core)
{
    if (!begin_writing(core))
        return false;
    g_autoptr(GError) error = NULL;
    if (ledger_needs_sync(core->ledger))
        ledger_sync(core->ledger, &error);
    end_writing(core);
    core->committer->unsynced = 0;
    note_fault(core, FAULT_SYNC, error);
    return true;
}

static void ledger_catch_up(Core *core)
{
    g_autoptr(GError) error = NULL;
    gint64 size = ledger_size(core->ledger);
    bool appended = ledger_append(core->ledger, &error);
    note_fault(core, FAULT_APPEND, error);
    if (ledger_size(core->ledger) > size)
        notify_ledger(core);
    core->committer->unsynced += ledger_size(core->ledger) - size;
    if (core->committer->unsynced >= SYNC_SIZE) {
        core->committer->sync_at = MAX(core_now(core), 1);
        core_wake_at(core, core->committer->sync_at);
    }
    if (!core->committer->sync_at && (!appended || ledger_needs_sync(core->ledger))) {
        core->committer->sync_at = core_now(core) + SYNC_DELAY;
        core_wake_at(core, core->committer->sync_at);
    }
}

void changes_sync_ledger(Core *core, gint64 now)
{
    Committer *committer = core->committer;
    if (committer->sync_at && now >= committer->sync_at) {
        committer->sync_at = ledger_sync_now(core) ? 0 : now + HELD_SYNC_DELAY;
        ledger_catch_up(core);
    }
    if (committer->sync_at)
        core_wake_at(core, committer->sync_at);
}

const GError *changes_fault(Core *core)
{
    GError **faults = core->committer->faults;
    if (faults[FAULT_SYNC])
        ledger_sync_now(core);
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        if (faults[fault])
            return faults[fault];
    return core->damage;
}

static bool commit(Core *core, GError **error)
{
    if (db_check(core->ephemeral_db, error) && db_commit(core->db, error)) {
        g_autoptr(GError) cause = NULL;
        if (!db_commit(core->ephemeral_db, &cause))
            g_error("%s", cause->message);
        return true;
    }
    db_rollback(core->db);
    db_rollback(core->ephemeral_db);
    ledger_roll_back(core->ledger);
    return false;
}

/* Returns how many it applied: none after one that met damage. */
static guint apply_all(Core *core, Change **changes, guint count)
{
    g_autoptr(GError) stale = NULL;
    if (!core_check(core, &stale))
        g_warning("%s", stale->message);
    guint applied = 0;
    for (; applied < count && !db_has_met_damage(core->db); applied++)
        changes[applied]->apply(core, changes[applied]);
    return applied;
}

static void answer(Core *core, Change *change, const GError *failure)
{
    change->stored = !failure;
    if (failure) {
        g_clear_error(&change->error);
        change->error = g_error_copy(failure);
    }
    if (change->settle)
        change->settle(core, change);
    if (change->done)
        change->done(change->error ? 0 : change->run_id, change->error, change->data);
    g_clear_error(&change->error);
    g_free(change);
}

/* Commits what was applied, and brings what is in memory in line with the outcome. */
static bool end_transaction(Core *core, GError **failure)
{
    bool stored = commit(core, failure);
    if (stored)
        ledger_catch_up(core);
    else
        db_shrink(core->db);
    note_fault(core, FAULT_COMMIT, *failure);
    note_damage(core, *failure);
    contests_settle(core, stored);
    for (guint i = 0; i < core->committer->touched->len; i++) {
        gint64 run_id = g_array_index(core->committer->touched, gint64, i);
        if (stored) {
            scheduler_refresh(core, run_id);
            contests_refresh_run(core, run_id);
        }
        if (run_id < 0)
            ephemeral_refresh(core, run_id);
    }
    return stored;
}

static void answer_all(Core *core, Change **changes, guint count, const GError *failure)
{
    for (guint i = 0; i < count; i++)
        answer(core, changes[i], failure);
    for (guint i = 0; !failure && i < core->committer->finals->len; i++)
        notify_subscribers(core, g_array_index(core->committer->finals, gint64, i));
    g_array_set_size(core->committer->touched, 0);
    g_array_set_size(core->committer->finals, 0);
}

static void commit_alone(Core *core, Change *change)
{
    g_clear_error(&change->error);
    apply_all(core, &change, 1);
    g_autoptr(GError) failure = NULL;
    end_transaction(core, &failure);
    answer_all(core, &change, 1, failure);
}

/* SQLite commits nothing of a transaction that has met a damaged page. That page need only fail those who use it. */
static void retry_one_by_one(Core *core, GPtrArray *batch, guint applied, const GError *failure)
{
    g_autoptr(GPtrArray) again = g_ptr_array_new(), failed = g_ptr_array_new();
    for (guint i = 0; i < batch->len; i++) {
        Change *change = batch->pdata[i];
        bool may_repeat = i >= applied || (change->rewind && change->rewind(core, change));
        g_ptr_array_add(may_repeat ? again : failed, change);
    }
    answer_all(core, (Change **)failed->pdata, failed->len, failure);
    for (guint i = 0; i < again->len; i++)
        commit_alone(core, again->pdata[i]);
}

void changes_commit(Core *core)
{
    if (!core->committer->parked->len || !begin_writing(core))
        return;
    g_autoptr(GPtrArray) batch = core->committer->parked;
    core->committer->parked = g_ptr_array_new();
    guint applied = apply_all(core, (Change **)batch->pdata, batch->len);
    g_autoptr(GError) failure = NULL;
    bool stored = end_transaction(core, &failure);
    if (!stored && error_code(failure) == ERROR_DAMAGED && batch->len > 1)
        retry_one_by_one(core, batch, applied, failure);
    else
        answer_all(core, (Change **)batch->pdata, batch->len, failure);
    end_writing(core);
}
