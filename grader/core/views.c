/* Making views off the core's thread, and keeping the last of each. */
#include "grader/core/views.h"

#include "grader/base/share.h"
#include "grader/base/spool.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"

/* With no more runs than this, a view costs less than handing it to another thread. */
#define FEW_RUNS 200

typedef struct {
    Core *core;
    const ViewKind *kind;
    char *argument;

    GBytes *bytes; /* the last one made */
    gint64 seq;    /* the ledger's, when it was begun */

    gint64 ticket, ticket_seq; /* of the one that is being made; 0 if none is */
    gint64 next_ticket;        /* of those who asked too late for that; 0 if nobody did */
    GBytes *made;              /* the other thread's */

    bool delivering; /* to those who waited for it, whatever was committed since */
    const GError *failure;
} CachedView;

struct ViewCache {
    GHashTable *views; /* by "KIND/ARGUMENT" */
    gint64 last_ticket;
};

static void view_free(void *data)
{
    CachedView *view = data;
    g_clear_pointer(&view->bytes, g_bytes_unref);
    g_free(view->argument);
    g_free(view);
}

ViewCache *views_new(void)
{
    ViewCache *cache = g_new0(ViewCache, 1);
    cache->views = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, view_free);
    return cache;
}

void views_free(ViewCache *cache)
{
    g_hash_table_unref(cache->views);
    g_free(cache);
}

static CachedView *find_view(Core *core, const ViewKind *kind, const char *argument)
{
    g_autofree char *key = g_strconcat(kind->name, "/", argument, NULL);
    CachedView *view = g_hash_table_lookup(core->views->views, key);
    if (!view) {
        view = g_new(CachedView, 1);
        *view = (CachedView){core, kind, g_strdup(argument)};
        g_hash_table_insert(core->views->views, g_steal_pointer(&key), view);
    }
    return view;
}

static void keep(CachedView *view, GBytes *bytes, gint64 seq)
{
    g_clear_pointer(&view->bytes, g_bytes_unref);
    view->bytes = g_bytes_ref(bytes);
    view->seq = seq;
}

GBytes *core_view(Core *core, const ViewKind *kind, const char *argument, GError **error)
{
    CachedView *view = find_view(core, kind, argument);
    if (view->failure) {
        fail(error, ERROR_FAILED, "%s cannot be made. %s", kind->name, view->failure->message);
        return NULL;
    }
    gint64 seq = ledger_seq(core->ledger);
    if (view->bytes && (view->delivering || view->seq == seq))
        return g_bytes_ref(view->bytes);
    if (store_last_run(core->db) > FEW_RUNS)
        return NULL;
    g_autoptr(GBytes) bytes = kind->make(core->db, argument);
    g_autoptr(GError) cause = NULL;
    if (!core_check(core, &cause)) {
        fail(error, ERROR_FAILED, "%s cannot be made. %s", kind->name, cause->message);
        return NULL;
    }
    keep(view, bytes, seq);
    return g_steal_pointer(&bytes);
}

gint64 core_view_size(Core *core, const ViewKind *kind, const char *argument)
{
    g_autoptr(GBytes) fresh = core_view(core, kind, argument, NULL);
    GBytes *last = fresh ? fresh : find_view(core, kind, argument)->bytes;
    return last ? (gint64)g_bytes_get_size(last) : 0;
}

/* A slow reader keeps its version of a view for as long as it likes. With a full disk, the view stays in memory. */
static GBytes *move_to_disk(Core *core, GBytes *bytes)
{
    g_autoptr(Spool) spool = spool_new(core_tmp_folder(core));
    if (!spool_write(spool, 0, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL))
        return g_bytes_ref(bytes);
    g_autoptr(GBytes) mapped = spool_bytes(spool, NULL);
    if (!mapped)
        return g_bytes_ref(bytes);
    /* A large share is freed off the thread of its last reader. */
    g_autofree char *key = g_uuid_string_random();
    return share_add(key, mapped);
}

static void make(Db *db, void *data)
{
    CachedView *view = data;
    g_autoptr(GBytes) made = view->kind->make(db, view->argument);
    view->made = move_to_disk(view->core, made);
}

static void begin_next(CachedView *view);

static void deliver(const GError *error, void *data)
{
    CachedView *view = data;
    if (error)
        g_warning("%s cannot be made. %s", view->kind->name, error->message);
    else
        keep(view, view->made, view->ticket_seq);
    g_clear_pointer(&view->made, g_bytes_unref);

    view->delivering = true;
    view->failure = error;
    notify_ticket(view->core, view->ticket);
    view->delivering = false;
    view->failure = NULL;

    view->ticket = 0;
    if (view->next_ticket)
        begin_next(view);
}

static void begin_next(CachedView *view)
{
    view->ticket = view->next_ticket;
    view->ticket_seq = ledger_seq(view->core->ledger);
    view->next_ticket = 0;
    core_read(view->core, make, deliver, view);
}

Watch *watch_view(Core *core, const ViewKind *kind, const char *argument, WatchCheck check, void *data)
{
    CachedView *view = find_view(core, kind, argument);
    if (view->ticket && view->ticket_seq == ledger_seq(core->ledger))
        return watch_ticket(core, view->ticket, check, data);
    if (!view->next_ticket)
        view->next_ticket = ++core->views->last_ticket;
    Watch *watch = watch_ticket(core, view->next_ticket, check, data);
    if (!view->ticket)
        begin_next(view);
    return watch;
}
