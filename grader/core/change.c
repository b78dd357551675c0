/* Group commit: all the changes that are parked, in one transaction. */
#include "grader/core/internal.h"

#define SYNC_DELAY (2 * G_TIME_SPAN_SECOND)

void change_park(Core *core, Change *change)
{
    g_ptr_array_add(core->changes, change);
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
    GError **fault = &core->faults[which];
    if (error && (!*fault || !g_str_equal((*fault)->message, error->message)))
        g_critical("%s", error->message);
    else if (!error && *fault)
        g_message("%s", MENDED[which]);
    g_clear_error(fault);
    *fault = error ? g_error_copy(error) : NULL;
}

void ledger_sync_now(Core *core)
{
    g_autoptr(GError) error = NULL;
    if (ledger_needs_sync(core->ledger))
        ledger_sync(core->ledger, &error);
    note_fault(core, FAULT_SYNC, error);
}

void ledger_catch_up(Core *core)
{
    g_autoptr(GError) error = NULL;
    gint64 size = ledger_size(core->ledger);
    bool appended = ledger_append(core->ledger, &error);
    note_fault(core, FAULT_APPEND, error);
    if (ledger_size(core->ledger) > size)
        stir_ledger(core);
    if (!core->sync_at && (!appended || ledger_needs_sync(core->ledger))) {
        core->sync_at = core->clock() + SYNC_DELAY;
        core_wake_at(core, core->sync_at);
    }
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

static void apply_all(Core *core, GPtrArray *batch)
{
    g_autoptr(GError) stale = NULL;
    if (!core_check(core, &stale))
        g_warning("%s", stale->message);
    for (guint i = 0; i < batch->len; i++) {
        Change *change = batch->pdata[i];
        change->apply(core, change);
    }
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

void changes_commit(Core *core)
{
    if (!core->changes->len)
        return;
    g_autoptr(GPtrArray) batch = core->changes;
    core->changes = g_ptr_array_new();
    apply_all(core, batch);

    g_autoptr(GError) failure = NULL;
    if (commit(core, &failure))
        ledger_catch_up(core);
    else
        db_shrink(core->db);
    note_fault(core, FAULT_COMMIT, failure);
    for (guint i = 0; i < core->touched->len; i++) {
        gint64 run_id = g_array_index(core->touched, gint64, i);
        if (!failure)
            run_refresh(core, run_id);
        if (run_id < 0)
            ephemeral_refresh(core, run_id);
    }
    for (guint i = 0; i < batch->len; i++)
        answer(core, batch->pdata[i], failure);
    for (guint i = 0; !failure && i < core->finals->len; i++)
        subscribers_tell(core, g_array_index(core->finals, gint64, i));
    g_array_set_size(core->touched, 0);
    g_array_set_size(core->finals, 0);
}
