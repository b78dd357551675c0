/* queue/new/NAME: opening it starts a drop, and writing it submits. */
#include "fs/tree/node.h"

/* No name that a file system takes is longer, and a longer one is not worth recording. */
#define LONGEST_NAME 255

typedef struct {
    TreeHold hold;
    Drop *drop;
} OpenDrop;

typedef struct {
    Core *core;
    TreeCall *call;
    Drop *drop;
} Submitting;

static void release(TreeHold *hold, const GError *fault)
{
    Drop *drop = ((OpenDrop *)hold)->drop;
    if (fault)
        drop_refuse(drop, fault, NULL, NULL);
    else
        drop_cancel(drop);
    g_free(hold);
}

static Drop *begin(Place *place)
{
    if (strlen(place->name) <= LONGEST_NAME) {
        Drop *drop = drop_open(place->core, place->scope.owner, place->name);
        if (place->contest)
            drop_enter_contest(drop, place->contest->id, place->call->caller.name, place->scope.of_staff);
        return drop;
    }
    place_refuse(place, ERROR_INVALID, "The name is longer than %" G_GINT64_FORMAT " bytes (max_name). Shorten it.",
                 core_settings(place->core)->max_name);
    return NULL;
}

void drop_node_open(Place *place)
{
    Drop *drop = begin(place);
    g_autoptr(GError) error = NULL;
    gint64 limit = 0;
    if (!drop)
        return;
    if (!drop_check_name(drop, place->call->is_folder, &limit, &error) || !core_has_room(place->core, &error)) {
        drop_refuse(drop, error, place_done, place->call);
        return;
    }
    place->call->hold = g_memdup2(&(OpenDrop){{release}, drop}, sizeof(OpenDrop));
    place_opened(place, WRITE_ON_CLOSE, limit);
}

static void submitted(gint64 run_id, const GError *error, void *data)
{
    g_autofree Submitting *submitting = data;
    g_autoptr(Run) ephemeral = run_id < 0 ? core_run(submitting->core, run_id) : NULL;
    if (!error)
        submitting->call->run = run_label(ephemeral ? ephemeral : &(Run){.id = run_id});
    tree_finish_with(submitting->call, error);
}

static void interrupt(TreeCall *call)
{
    drop_interrupt(((Submitting *)call->parked)->drop);
}

void drop_node_write(Place *place)
{
    TreeCall *call = place->call;
    g_autofree OpenDrop *held = (OpenDrop *)g_steal_pointer(&call->hold);
    Drop *drop = held ? held->drop : begin(place);
    if (!drop)
        return;
    call->parked = g_memdup2(&(Submitting){place->core, call, drop}, sizeof(Submitting));
    call->cancel = interrupt;
    if (call->cannot_wait)
        drop_hurry(drop);
    if (call->is_folder)
        drop_write_folder(drop, call->data, submitted, call->parked);
    else
        drop_write(drop, &call->caller, call->data, submitted, call->parked);
}

void drop_node_make(Place *place)
{
    Drop *drop = begin(place);
    if (!drop)
        return;
    g_autoptr(GError) error = NULL;
    fail(&error, ERROR_DENIED,
         "A folder cannot be made in queue/new/, since nothing would say when it is whole. Copy it into queue/tmp/ and "
         "then move it here, or use gradefs submit.");
    drop_refuse(drop, error, place_done, place->call);
}
