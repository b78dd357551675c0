/* Reads that wait. Each follows its path anew whenever its watch says that something may have changed. */
#include "fs/tree/readers.h"

#include "fs/tree/walk.h"

typedef struct {
    GList link;
    Readers *readers;
    TreeCall *call;
    Watch *watch;
} WaitingRead;

static void count_reader(WaitingRead *reader, int change)
{
    GHashTable *counts = reader->readers->counts;
    void *name = (void *)reader->call->caller.name;
    int *count = g_hash_table_lookup(counts, name);
    if (!count)
        g_hash_table_insert(counts, name, count = g_new0(int, 1));
    *count += change;
}

static void reader_end(WaitingRead *reader)
{
    count_reader(reader, -1);
    g_queue_unlink(&reader->readers->waiting, &reader->link);
    watch_cancel(reader->watch);
    TreeCall *call = reader->call;
    g_free(reader);
    tree_finish(call);
}

static bool reader_check(void *data)
{
    WaitingRead *reader = data;
    g_auto(Place) place = {0};
    if (!walk_to(reader->readers->context, reader->call, reader->call->path, &place) || walk_read(&place)) {
        reader_end(reader);
        return true;
    }
    if (!place.node->watches_anew)
        return false;
    reader->watch = place.node->watch(&place, reader_check, reader);
    return true;
}

static void reader_cancel(TreeCall *call)
{
    fail(&call->error, ERROR_CANCELLED, "The wait was interrupted.");
    reader_end(call->parked);
}

void readers_read(Readers *readers, Place *place)
{
    TreeCall *call = place->call;
    const int *count = g_hash_table_lookup(readers->counts, call->caller.name);
    gint64 most = core_settings(place->core)->max_readers;
    if (walk_read(place)) {
        tree_finish(call);
    } else if (count && *count >= most) {
        place_refuse(place, ERROR_BUSY, "You have %" G_GINT64_FORMAT " reads waiting already (max_readers).", most);
    } else {
        WaitingRead *reader = g_new(WaitingRead, 1);
        *reader = (WaitingRead){{.data = reader}, readers, call};
        reader->watch = place->node->watch(place, reader_check, reader);
        g_queue_push_tail_link(&readers->waiting, &reader->link);
        count_reader(reader, 1);
        call->cancel = reader_cancel;
        call->parked = reader;
    }
}
