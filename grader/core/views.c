/* Making views off the core's thread, and keeping the last of each. */
#include "grader/core/views.h"

#include "grader/base/share.h"
#include "grader/base/spool.h"
#include "grader/base/units.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"

/* With no more runs than this, a view costs less than handing it to another thread. */
#define FEW_RUNS 200

/* Beyond either, the views that nobody waits for are forgotten. */
#define MAX_KEPT 1024
#define MAX_KEPT_SIZE (256 * MIB)

typedef struct {
    Core *core;
    const ViewKind *kind;
    char *argument;

    GBytes *bytes; /* the last one made */
    gint64 seq;    /* the revision, when it was begun */

    gint64 ticket, ticket_seq; /* of the one that is being made; 0 if none is */
    gint64 next_ticket;        /* of those who asked too late for that; 0 if nobody did */
    void *captured;
    GBytes *made; /* the other thread's */

    bool delivering; /* to those who waited for it, whatever was committed since */
    const GError *failure;
} CachedView;

struct ViewCache {
    GHashTable *views; /* by "KIND/ARGUMENT" */
    gint64 last_ticket;
    gint64 kept_size; /* bytes */
};

static void forget(CachedView *view)
{
    if (view->bytes)
        view->core->views->kept_size -= (gint64)g_bytes_get_size(view->bytes);
    g_clear_pointer(&view->bytes, g_bytes_unref);
}

static void view_free(void *data)
{
    CachedView *view = data;
    forget(view);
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

static gboolean is_idle(void *key, void *data, void *unused)
{
    const CachedView *view = data;
    return !view->ticket && !view->next_ticket;
}

static void make_room(ViewCache *cache)
{
    if (g_hash_table_size(cache->views) < MAX_KEPT && cache->kept_size < MAX_KEPT_SIZE)
        return;
    g_hash_table_foreach_remove(cache->views, is_idle, NULL);
}

static ViewState state_of(const CachedView *view)
{
    if (view->kind->measure)
        return view->kind->measure(view->core, view->argument);
    return (ViewState){ledger_seq(view->core->ledger), store_last_run(view->core->db)};
}

static void capture(CachedView *view)
{
    if (view->kind->capture)
        view->captured = view->kind->capture(view->core, view->argument);
}

static void release(CachedView *view)
{
    if (view->captured)
        view->kind->release(g_steal_pointer(&view->captured));
}

/* After `capture`. Any thread. */
static GBytes *make_bytes(CachedView *view, Db *db)
{
    GBytes *bytes = view->captured ? view->kind->derive(db, view->captured) : view->kind->make(db, view->argument);
    release(view);
    return bytes;
}

static CachedView *find_view(Core *core, const ViewKind *kind, const char *argument)
{
    g_autofree char *key = g_strconcat(kind->name, "/", argument, NULL);
    CachedView *view = g_hash_table_lookup(core->views->views, key);
    if (!view) {
        make_room(core->views);
        view = g_new(CachedView, 1);
        *view = (CachedView){core, kind, g_strdup(argument)};
        g_hash_table_insert(core->views->views, g_steal_pointer(&key), view);
    }
    return view;
}

static void keep(CachedView *view, GBytes *bytes, gint64 seq)
{
    forget(view);
    view->bytes = g_bytes_ref(bytes);
    view->core->views->kept_size += (gint64)g_bytes_get_size(bytes);
    view->seq = seq;
}

GBytes *core_view(Core *core, const ViewKind *kind, const char *argument, GError **error)
{
    CachedView *view = find_view(core, kind, argument);
    if (view->failure) {
        fail(error, ERROR_FAILED, "%s cannot be made. %s", kind->name, view->failure->message);
        return NULL;
    }
    ViewState state = state_of(view);
    if (view->bytes && (view->delivering || view->seq == state.revision))
        return g_bytes_ref(view->bytes);
    if (state.runs > FEW_RUNS || view->ticket)
        return NULL;
    capture(view);
    g_autoptr(GBytes) bytes = make_bytes(view, core->db);
    g_autoptr(GError) cause = NULL;
    if (!core_check(core, &cause)) {
        fail(error, ERROR_FAILED, "%s cannot be made. %s", kind->name, cause->message);
        return NULL;
    }
    keep(view, bytes, state.revision);
    return g_steal_pointer(&bytes);
}

bool core_view_is_current(Core *core, const ViewKind *kind, const char *argument)
{
    const CachedView *view = find_view(core, kind, argument);
    return view->bytes && view->seq == state_of(view).revision;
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
    g_autoptr(GBytes) made = make_bytes(view, db);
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
    release(view);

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
    view->ticket_seq = state_of(view).revision;
    view->next_ticket = 0;
    capture(view);
    core_read(view->core, make, deliver, view);
}

Watch *watch_view(Core *core, const ViewKind *kind, const char *argument, WatchCheck check, void *data)
{
    CachedView *view = find_view(core, kind, argument);
    if (view->ticket && !view->delivering && view->ticket_seq == state_of(view).revision)
        return watch_ticket(core, view->ticket, check, data);
    if (!view->next_ticket)
        view->next_ticket = ++core->views->last_ticket;
    Watch *watch = watch_ticket(core, view->next_ticket, check, data);
    if (!view->ticket)
        begin_next(view);
    return watch;
}
