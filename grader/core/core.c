/* Opening and closing the core, and its turn in the main loop. */
#include "grader/core/core.h"

#include "grader/base/file.h"
#include "grader/core/internal.h"
#include "grader/store/atomic.h"
#include "grader/store/store.h"

typedef struct {
    GSource source;
    Core *core;
} Turn;

typedef struct {
    void (*run)(void *data);
    void *data;
} Task;

const Settings *core_settings(const Core *core)
{
    return core->settings;
}

const char *core_tmp_folder(const Core *core)
{
    return core->tmp_folder;
}

void core_post(Core *core, void (*task)(void *data), void *data)
{
    Task posted = {task, data};
    g_mutex_lock(&core->posted_lock);
    bool first = g_array_append_val(core->posted, posted)->len == 1;
    g_mutex_unlock(&core->posted_lock);
    if (first)
        g_main_context_wakeup(NULL);
}

static bool has_posted(Core *core)
{
    g_mutex_lock(&core->posted_lock);
    bool any = core->posted->len > 0;
    g_mutex_unlock(&core->posted_lock);
    return any;
}

static void run_posted(Core *core)
{
    if (!has_posted(core))
        return;
    g_mutex_lock(&core->posted_lock);
    g_autoptr(GArray) tasks = core->posted;
    core->posted = g_array_new(FALSE, FALSE, sizeof(Task));
    g_mutex_unlock(&core->posted_lock);
    for (Task *task = (Task *)tasks->data; task < (Task *)tasks->data + tasks->len; task++)
        task->run(task->data);
}

void core_wake_at(Core *core, gint64 time)
{
    core->wake_at = MIN(core->wake_at, time);
}

/* An offer that has run out is work again. Offers are not tracked one by one, so look often while there are any. */
static void expire_offers(Core *core, gint64 now)
{
    stir_work(core);
    if (now < core->offers_until)
        core_wake_at(core, MIN(core->offers_until, now + core->settings->offer_time / 10 + 1));
}

/* Each of these asks again for the time that it needs. */
static void meet_deadlines(Core *core)
{
    gint64 now = core->clock();
    if (now < core->wake_at)
        return;
    core->wake_at = G_MAXINT64;
    attempts_expire(core, now);
    runners_expire(core, now);
    drops_release(core, now);
    expire_offers(core, now);
    upkeep_run(core, now);
}

void core_step(Core *core)
{
    run_posted(core);
    meet_deadlines(core);
    changes_commit(core);
    watches_fire(core);
    ephemerals_trim(core);
}

static bool has_work(Core *core)
{
    return core->changes->len || core->stirred.length || has_posted(core);
}

void core_drain(Core *core)
{
    while (has_work(core))
        core_step(core);
}

bool core_check(Core *core, GError **error)
{
    return db_check(core->db, error) && db_check(core->ephemeral_db, error);
}

static gboolean turn_prepare(GSource *source, int *timeout)
{
    Core *core = ((Turn *)source)->core;
    gint64 left = core->wake_at - core->clock();
    *timeout = core->wake_at == G_MAXINT64 ? -1 : (int)CLAMP((left + 999) / 1000, 0, G_MAXINT);
    return left <= 0 || has_work(core);
}

static gboolean turn_check(GSource *source)
{
    int timeout = 0;
    return turn_prepare(source, &timeout);
}

static gboolean turn_dispatch(GSource *source, GSourceFunc unused, void *no_data)
{
    core_step(((Turn *)source)->core);
    return G_SOURCE_CONTINUE;
}

static Core *core_new(const Settings *settings, GHashTable *extensions, Clock clock)
{
    Core *core = g_new0(Core, 1);
    core->settings = settings;
    core->extensions = g_hash_table_ref(extensions);
    core->clock = clock;
    core->started_at = g_get_real_time();
    core->tmp_folder = g_build_filename(settings->state, STORE_TMP, NULL);
    g_mutex_init(&core->posted_lock);
    core->posted = g_array_new(FALSE, FALSE, sizeof(Task));
    core->changes = g_ptr_array_new();
    core->touched = g_array_new(FALSE, FALSE, sizeof(gint64));
    core->finals = g_array_new(FALSE, FALSE, sizeof(gint64));
    watches_init(core);
    ephemerals_init(core);
    queue_init(&core->queue);
    core->runners = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, runner_free);
    core->claims_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    core->claims_by_run = g_hash_table_new(g_int64_hash, g_int64_equal);
    core->leftovers = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, leftovers_free);
    core->open_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    core->unstored_refusals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    core->problems = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)problem_unref);
    core->uploads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    core->reporters = g_ptr_array_new();
    return core;
}

static void core_free(Core *core)
{
    g_autoptr(GList) claims = g_hash_table_get_values(core->claims_by_id);
    for (GList *claim = claims; claim; claim = claim->next)
        claim_free(core, claim->data);
    ephemerals_clear(core);
    watches_clear(core);
    queue_clear(&core->queue);
    g_clear_pointer(&core->ledger, ledger_close);
    g_clear_pointer(&core->ephemeral_db, db_close);
    g_clear_pointer(&core->db, db_close);
    GHashTable *tables[] = {core->extensions, core->runners,           core->claims_by_id,
                            core->leftovers,  core->claims_by_run,     core->open_names,
                            core->problems,   core->unstored_refusals, core->uploads};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(core->posted);
    g_array_unref(core->touched);
    g_array_unref(core->finals);
    g_ptr_array_unref(core->changes);
    g_ptr_array_unref(core->reporters);
    g_mutex_clear(&core->posted_lock);
    g_clear_pointer(&core->scores, g_bytes_unref);
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        g_clear_error(&core->faults[fault]);
    fd_clear(&core->lock);
    g_free(core->tmp_folder);
    g_free(core);
}

static bool make_folders(Core *core, GError **error)
{
    g_autofree char *problems = g_build_filename(core->settings->state, STORE_PROBLEMS, NULL);
    return file_remove_tree(core->tmp_folder, error) && atomic_make_folder(core->tmp_folder, 0700, error) &&
           atomic_make_folder(problems, 0700, error);
}

static void load_run(const Unfinished *row, void *data)
{
    Core *core = data;
    core->last_position = MAX(core->last_position, row->position);
    if (row->level >= 0 && row->level < LEVEL_COUNT)
        queue_push(&core->queue, row, row->attempt_base + core->epoch);
    else
        g_warning("Run %" G_GINT64_FORMAT " has no valid priority, and is not queued.", row->run_id);
}

static bool open_store(Core *core, GError **error)
{
    const char *state = core->settings->state;
    core->lock = store_lock(state, error);
    core->db = core->lock >= 0 && make_folders(core, error) ? store_open(state, error) : NULL;
    core->ephemeral_db = core->db ? store_open(NULL, error) : NULL;
    core->ledger = core->ephemeral_db ? ledger_open(core->db, state, error) : NULL;
    if (!core->ledger)
        return false;
    store_add_counter(core->db, "epoch", 1);
    core->epoch = store_counter(core->db, "epoch");
    store_each_unfinished(core->db, load_run, core);
    return db_commit(core->db, error);
}

Core *core_open(const Settings *settings, GHashTable *extensions, Clock clock, GError **error)
{
    static GSourceFuncs functions = {turn_prepare, turn_check, turn_dispatch};
    Core *core = core_new(settings, extensions, clock);
    if (!open_store(core, error)) {
        core_free(core);
        return NULL;
    }
    core->source = g_source_new(&functions, sizeof(Turn));
    ((Turn *)core->source)->core = core;
    g_source_attach(core->source, NULL);
    return core;
}

void core_begin_stop(Core *core)
{
    core->stopping = true;
}

void core_close(Core *core)
{
    core_drain(core);
    attempts_give_up(core);
    core_drain(core);
    g_source_destroy(core->source);
    g_source_unref(core->source);
    core_free(core);
}
