/* Chores on a timer: syncing the ledger's file, and expiring old artifacts. */
#include "grader/core/internal.h"

#define SWEEP_INTERVAL G_TIME_SPAN_MINUTE
#define SWEEP_BATCH 256

static void sync_ledger(Core *core)
{
    ledger_sync_now(core);
    core->sync_at = 0;
    ledger_catch_up(core);
}

static gint64 expiry(Core *core)
{
    return g_get_real_time() - core->settings->keep_artifacts;
}

static void apply_sweep(Core *core, Change *change)
{
    store_expire_artifacts(core->db, expiry(core), SWEEP_BATCH);
}

/* There may be more. */
static void settle_sweep(Core *core, Change *change)
{
    if (change->stored)
        core->sweep_at = core->wake_at = 0;
}

static void sweep(Core *core, gint64 now)
{
    core->sweep_at = now + MIN(SWEEP_INTERVAL, core->settings->keep_artifacts);
    if (store_has_artifacts_before(core->db, expiry(core)))
        change_park(core, g_memdup2(&(Change){apply_sweep, settle_sweep}, sizeof(Change)));
}

void upkeep_run(Core *core, gint64 now)
{
    if (core->sync_at && now >= core->sync_at)
        sync_ledger(core);
    if (core->sync_at)
        core_wake_at(core, core->sync_at);
    if (!core->settings->keep_artifacts)
        return;
    if (now >= core->sweep_at)
        sweep(core, now);
    core_wake_at(core, core->sweep_at);
}
