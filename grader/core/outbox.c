/* The results that the bridge has still to write back. */
#include "grader/core/change.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"

typedef struct {
    Change change;
    gint64 serial;
} OutboxRemoval;

GArray *core_outbox(Core *core, gint64 after, int limit)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    store_outbox_list(core->db, after, limit, ids);
    return ids;
}

gint64 core_outbox_length(Core *core)
{
    return store_outbox_length(core->db);
}

static void apply(Core *core, Change *change)
{
    store_outbox_remove(core->db, change->run_id, ((OutboxRemoval *)change)->serial);
}

void core_outbox_done(Core *core, gint64 run_id, gint64 serial, CoreDone done, void *data)
{
    OutboxRemoval *removal = g_new(OutboxRemoval, 1);
    *removal = (OutboxRemoval){{apply, NULL, done, data, run_id, .rewind = change_needs_no_rewinding}, serial};
    change_park(core, &removal->change);
}
