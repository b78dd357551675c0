/* The results that the bridge has still to write back. */
#include "grader/core/internal.h"

typedef struct {
    Change change;
    gint64 serial;
} Delivery;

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
    store_outbox_remove(core->db, change->run_id, ((Delivery *)change)->serial);
}

void core_outbox_done(Core *core, gint64 run_id, gint64 serial, CoreDone done, void *data)
{
    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){{apply, NULL, done, data, run_id}, serial};
    change_park(core, &delivery->change);
}
