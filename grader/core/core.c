/* Opening and closing the core, and its turn in the main loop. This is the only file that knows all its parts. */
#include "grader/core/core.h"

#include "grader/base/file.h"
#include "grader/core/attempt.h"
#include "grader/core/board.h"
#include "grader/core/change.h"
#include "grader/core/contests.h"
#include "grader/core/drop.h"
#include "grader/core/ephemeral.h"
#include "grader/core/expiry.h"
#include "grader/core/large_blobs.h"
#include "grader/core/loop.h"
#include "grader/core/names.h"
#include "grader/core/notify.h"
#include "grader/core/problems.h"
#include "grader/core/runners.h"
#include "grader/core/scheduler.h"
#include "grader/core/slices.h"
#include "grader/core/views.h"
#include "grader/store/atomic.h"
#include "grader/store/store.h"

static const SliceKind *const SLICE_KINDS[] = {&REJUDGE_SLICES, &SELECTING_SLICES, &APPLYING_SLICES, &DISCARDING_SLICES,
                                               NULL};

/* The core lives inside the source that gives it its turns. */
typedef struct {
    GSource source;
    Core core;
} CoreSource;

static Core *core_of(GSource *source)
{
    return &((CoreSource *)source)->core;
}

static GSource *source_of(Core *core)
{
    return (GSource *)((char *)core - offsetof(CoreSource, core));
}

/* Each of these asks again for the time that it needs. */
static void meet_deadlines(Core *core)
{
    gint64 now = core_now(core);
    if (now < loop_wake_time(core))
        return;
    loop_forget_wake_time(core);
    attempts_expire(core, now);
    runners_expire(core, now);
    drops_release(core, now);
    scheduler_expire_offers(core, now);
    slices_retry(core, now);
    changes_sync_ledger(core, now);
    expiry_run(core, now);
    contests_keep_time(core);
}

void core_step(Core *core)
{
    loop_run_posted(core);
    meet_deadlines(core);
    changes_commit(core);
    watches_check(core);
    ephemerals_trim(core);
}

static bool has_work(Core *core)
{
    return changes_are_due(core) || watches_are_due(core) || loop_has_posted(core);
}

void core_drain(Core *core)
{
    while (has_work(core) || changes_await_release(core) || loop_await_posted(core))
        core_step(core);
}

static gboolean turn_prepare(GSource *source, int *timeout)
{
    Core *core = core_of(source);
    gint64 wake_at = loop_wake_time(core);
    gint64 left = wake_at - core_now(core);
    *timeout = wake_at == G_MAXINT64 ? -1 : (int)CLAMP((left + 999) / 1000, 0, G_MAXINT);
    return left <= 0 || has_work(core);
}

static gboolean turn_check(GSource *source)
{
    int timeout = 0;
    return turn_prepare(source, &timeout);
}

static gboolean turn_dispatch(GSource *source, GSourceFunc unused, void *no_data)
{
    core_step(core_of(source));
    return G_SOURCE_CONTINUE;
}

static Core *core_new(const Settings *settings, GHashTable *extensions, const Clock *clock)
{
    static GSourceFuncs functions = {turn_prepare, turn_check, turn_dispatch};
    Core *core = core_of(g_source_new(&functions, sizeof(CoreSource)));
    *core = (Core){
        .settings = settings,
        .extensions = g_hash_table_ref(extensions),
        .clock = clock,
        .tmp_folder = g_build_filename(settings->state, STORE_TMP, NULL),
        .lock = -1,
        .loop = loop_new(),
        .watches = watches_new(),
        .views = views_new(),
        .ephemerals = ephemerals_new(),
        .problems = problems_new(),
        .names = names_new(),
        .contests = contests_new(),
        .scheduler = scheduler_new(),
        .runners = runners_new(),
        .committer = committer_new(),
        .blob_writer = blob_writer_new(),
        .slicer = slicer_new(),
        .attempts = attempts_new(),
        .drops = drops_new(),
        .expiry = expiry_new(),
        .status = status_board_new(clock->wall()),
    };
    return core;
}

static void core_free(Core *core)
{
    loop_free(core->loop);
    status_board_free(core->status);
    g_free(core->expiry);
    drops_free(core->drops);
    attempts_free(core->attempts);
    slicer_free(core->slicer);
    blob_writer_free(core->blob_writer);
    committer_free(core->committer);
    scheduler_free(core->scheduler); /* its claims point to runners */
    runners_free(core->runners);
    contests_free(core->contests);
    names_free(core->names);
    problems_free(core->problems);
    ephemerals_free(core->ephemerals);
    views_free(core->views);
    watches_free(core->watches);
    g_clear_pointer(&core->ledger, ledger_close);
    g_clear_pointer(&core->ephemeral_db, db_close);
    g_clear_pointer(&core->checkpointer, checkpointer_free);
    g_clear_pointer(&core->db, db_close);
    g_clear_error(&core->damage);
    fd_clear(&core->lock);
    g_hash_table_unref(core->extensions);
    g_free(core->tmp_folder);
    g_source_unref(source_of(core));
}

static bool make_folders(Core *core, GError **error)
{
    g_autofree char *problems = g_build_filename(core->settings->state, STORE_PROBLEMS, NULL);
    if (!file_remove_tree(core->tmp_folder, error))
        return false;
    return atomic_make_folder(core->tmp_folder, 0700, error) && atomic_make_folder(problems, 0700, error);
}

static void prepare_for_replica(Core *core)
{
    /* A read that stays open would keep Litestream from ever starting the write-ahead log over. */
    db_hold_reads(core->db, false);
    if (!store_counter(core->db, COUNTER_GRADER))
        store_set_counter(core->db, COUNTER_GRADER, (gint64)g_random_int() << 30 | g_random_int() | 1);
}

static bool open_store(Core *core, GError **error)
{
    const char *state = core->settings->state;
    core->lock = store_lock(state, error);
    if (core->lock < 0 || !make_folders(core, error))
        return false;
    core->db = store_open(state, error);
    if (!core->db)
        return false;
    core->checkpointer = checkpointer_new(core->db);
    core->ephemeral_db = store_open(NULL, error);
    if (!core->ephemeral_db)
        return false;
    core->ledger = ledger_open(core->db, state, error);
    if (!core->ledger)
        return false;
    ledger_set_clock(core->ledger, core->clock->wall);
    store_add_counter(core->db, COUNTER_EPOCH, 1);
    core->epoch = store_counter(core->db, COUNTER_EPOCH);
    if (core->settings->replica)
        prepare_for_replica(core);
    scheduler_load(core);
    return db_commit(core->db, error);
}

Core *core_open(const Settings *settings, GHashTable *extensions, const Clock *clock, GError **error)
{
    Core *core = core_new(settings, extensions, clock);
    if (!open_store(core, error) || !contests_load(core, error) || !slices_load(core, SLICE_KINDS, error)) {
        core_free(core);
        return NULL;
    }
    large_blobs_load(core);
    /* Nobody is let in until a long change that was cut short is whole. */
    core_drain(core);
    g_source_attach(source_of(core), NULL);
    return core;
}

void core_close(Core *core)
{
    core_drain(core);
    attempts_give_up(core);
    core_drain(core);
    g_source_destroy(source_of(core));
    core_free(core);
}
