/* Expiring old artifacts, a few in each turn. */
#include "grader/core/expiry.h"

#include "grader/core/change.h"
#include "grader/core/large_blobs.h"
#include "grader/core/loop.h"

#define SWEEP_INTERVAL G_TIME_SPAN_MINUTE
#define SWEEP_COUNT 64
#define SWEEP_SIZE (256 * KIB)

struct ArtifactExpiry {
    gint64 sweep_at; /* monotonic, in microseconds */
};

ArtifactExpiry *expiry_new(void)
{
    return g_new0(ArtifactExpiry, 1);
}

static gint64 oldest_kept(Core *core)
{
    return core_wall_time(core) - core->settings->keep_artifacts;
}

static void apply_sweep(Core *core, Change *change)
{
    store_expire_artifacts(core->db, oldest_kept(core), SWEEP_COUNT, SWEEP_SIZE);
}

/* There may be more. */
static void settle_sweep(Core *core, Change *change)
{
    if (change->stored) {
        core->expiry->sweep_at = 0;
        core_wake_at(core, 0);
        large_blobs_sweep(core);
    }
}

void expiry_run(Core *core, gint64 now)
{
    ArtifactExpiry *expiry = core->expiry;
    if (!core->settings->keep_artifacts)
        return;
    if (now >= expiry->sweep_at) {
        expiry->sweep_at = now + MIN(SWEEP_INTERVAL, core->settings->keep_artifacts);
        if (store_has_artifacts_before(core->db, oldest_kept(core)))
            change_park(core, g_memdup2(&(Change){apply_sweep, settle_sweep}, sizeof(Change)));
    }
    core_wake_at(core, expiry->sweep_at);
}
