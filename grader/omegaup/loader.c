/* The loader's loop, and where an id waits when its run cannot be loaded yet. Downloads have threads of their own, so
 * a problem that is slow to come holds up only its own runs. */
#include "grader/omegaup/loader.h"

#include "grader/omegaup/backlog.h"
#include "grader/omegaup/gitserver.h"
#include "grader/omegaup/load.h"

#define FETCHERS 4

typedef enum {
    SWEEP_NONE,
    SWEEP_NEW,
    SWEEP_ALL,
} Sweep;

/* A problem version that runs are waiting for. */
typedef struct {
    char *key, *alias, *version;
    Backlog *runs;
    bool running;  /* a fetcher has it, and may write `error` */
    GError *error; /* of the last try */
} ProblemFetch;

struct Loader {
    LoadTools tools;
    GThread *thread;
    GAsyncQueue *mail;
    GThreadPool *fetchers;

    /* The thread's own */
    Sweep sweep, failed_sweep;
    Backlog *due, *failed, *unreleased;
    GHashTable *fetches; /* by key */
    Backoff retry, refetch, retrim;
};

typedef struct Mail Mail;
struct Mail {
    void (*open)(Loader *loader, const Mail *mail);
    gint64 id;
    ProblemFetch *fetch;
};

static void send_mail(Loader *loader, Mail mail)
{
    g_async_queue_push(loader->mail, g_memdup2(&mail, sizeof mail));
}

static void on_arrival(Loader *loader, const Mail *mail)
{
    backlog_add(loader->due, mail->id, true);
}

static void on_sweep(Loader *loader, const Mail *mail)
{
    loader->sweep = MAX(loader->sweep, SWEEP_NEW);
}

static void on_release(Loader *loader, const Mail *mail)
{
    if (backlog_remove(loader->unreleased, mail->id))
        backlog_add(loader->due, mail->id, false);
}

static void on_fetched(Loader *loader, const Mail *mail)
{
    ProblemFetch *fetch = mail->fetch;
    Site *site = loader->tools.site;
    fetch->running = false;
    if (fetch->error && error_code(fetch->error) != ERROR_INVALID) {
        site_set_trouble(site, PART_GITSERVER, fetch->error);
        backoff_begin(&loader->refetch);
        return;
    }
    if (fetch->error)
        g_hash_table_insert(loader->tools.unusable, g_strdup(fetch->key), g_steal_pointer(&fetch->error));
    else
        versions_add(loader->tools.versions, fetch->version);
    site->awaiting_problems -= backlog_length(fetch->runs);
    backlog_merge(loader->due, fetch->runs);
    g_hash_table_remove(loader->fetches, fetch->key);
    if (g_hash_table_size(loader->fetches) == 0) {
        backoff_reset(&loader->refetch);
        site_set_trouble(site, PART_GITSERVER, NULL);
    }
}

void loader_add(Loader *loader, gint64 id)
{
    send_mail(loader, (Mail){on_arrival, id});
}

void loader_sweep(Loader *loader)
{
    send_mail(loader, (Mail){on_sweep});
}

void loader_release(Loader *loader, gint64 id)
{
    send_mail(loader, (Mail){on_release, id});
}

static void fetch_free(void *data)
{
    ProblemFetch *fetch = data;
    g_free(fetch->key);
    g_free(fetch->alias);
    g_free(fetch->version);
    backlog_free(fetch->runs);
    g_clear_error(&fetch->error);
    g_free(fetch);
}

static void run_fetch(void *item, void *data)
{
    ProblemFetch *fetch = item;
    Loader *loader = data;
    g_clear_error(&fetch->error);
    gitserver_fetch(loader->tools.site, fetch->alias, fetch->version, &fetch->error);
    send_mail(loader, (Mail){on_fetched, .fetch = fetch});
}

static void start_fetch(void *key, void *value, void *data)
{
    ProblemFetch *fetch = value;
    Loader *loader = data;
    if (fetch->running)
        return;
    fetch->running = true;
    g_thread_pool_push(loader->fetchers, fetch, NULL);
}

static void await_problem(Loader *loader, const Load *load)
{
    g_autofree char *key = load_problem_key(load->row);
    ProblemFetch *fetch = g_hash_table_lookup(loader->fetches, key);
    if (!fetch) {
        fetch = g_new(ProblemFetch, 1);
        *fetch =
            (ProblemFetch){g_strdup(key), g_strdup(load->row->problem), g_strdup(load->row->version), backlog_new()};
        g_hash_table_insert(loader->fetches, fetch->key, fetch);
        start_fetch(key, fetch, loader);
    }
    gint64 before = backlog_length(fetch->runs);
    backlog_add(fetch->runs, load->id, load->fresh);
    loader->tools.site->awaiting_problems += backlog_length(fetch->runs) - before;
}

/* When MySQL has been away it may have lost its last commits, so every row that is not ready is looked at again. */
static void note_failure(Loader *loader, const GError *error)
{
    site_set_trouble(loader->tools.site, PART_LOADER, error);
    backoff_begin(&loader->retry);
    if (error_code(error) == ERROR_UNREACHABLE) {
        loader->failed_sweep = SWEEP_ALL;
        backlog_merge(loader->failed, loader->due);
    }
}

static void put_away(Loader *loader, const Load *load)
{
    if (load->state == LOAD_NEEDS_PROBLEM) {
        await_problem(loader, load);
    } else if (load->state == LOAD_NEEDS_RELEASE) {
        backlog_add(loader->unreleased, load->id, load->fresh);
    } else if (load->state == LOAD_FAILED) {
        backlog_add(loader->failed, load->id, load->fresh);
        note_failure(loader, load->error);
    }
}

static void load_some(Loader *loader)
{
    g_autoptr(GPtrArray) loads = g_ptr_array_new_with_free_func((GDestroyNotify)load_free);
    gint64 id;
    bool fresh;
    while (loads->len < SITE_BATCH && backlog_pop(loader->due, &id, &fresh))
        g_ptr_array_add(loads, load_new(id, fresh));
    load_batch(&loader->tools, loads);
    for (guint i = 0; i < loads->len; i++)
        put_away(loader, loads->pdata[i]);
}

static void found_pending(gint64 id, bool fresh, void *backlog)
{
    backlog_add(backlog, id, fresh);
}

static bool list_pending(Sql *sql, void *data, GError **error)
{
    Loader *loader = data;
    tables_each_pending(sql, loader->sweep == SWEEP_ALL, found_pending, loader->due);
    return true;
}

static void sweep_table(Loader *loader)
{
    g_autoptr(GError) error = NULL;
    if (!sql_transact(loader->tools.site->database, list_pending, loader, &error)) {
        loader->failed_sweep = MAX(loader->failed_sweep, loader->sweep);
        note_failure(loader, error);
    }
    loader->sweep = SWEEP_NONE;
}

static void retry_what_is_due(Loader *loader)
{
    if (backoff_take_if_due(&loader->retry)) {
        backlog_merge(loader->due, loader->failed);
        loader->sweep = MAX(loader->sweep, loader->failed_sweep);
        loader->failed_sweep = SWEEP_NONE;
    }
    if (backoff_take_if_due(&loader->refetch))
        g_hash_table_foreach(loader->fetches, start_fetch, loader);
    backoff_take_if_due(&loader->retrim);
}

/* Only now has every run that waited for a version been given it, so only now may versions be forgotten. */
static void tidy_up(Loader *loader)
{
    g_hash_table_remove_all(loader->tools.unusable);
    if (!loader->retrim.until && !versions_trim(loader->tools.versions))
        backoff_begin(&loader->retrim);
    if (!loader->retry.until) {
        backoff_reset(&loader->retry);
        site_set_trouble(loader->tools.site, PART_LOADER, NULL);
    }
}

static gint64 sooner(gint64 a, gint64 b)
{
    return a && b ? MIN(a, b) : MAX(a, b);
}

static void read_mail(Loader *loader, bool wait)
{
    gint64 until = sooner(loader->retry.until, sooner(loader->refetch.until, loader->retrim.until));
    Mail *mail = wait ? queue_pop_until(loader->mail, until) : g_async_queue_try_pop(loader->mail);
    for (; mail; mail = g_async_queue_try_pop(loader->mail)) {
        mail->open(loader, mail);
        g_free(mail);
    }
}

static void count_backlog(Loader *loader)
{
    loader->tools.site->loading =
        backlog_length(loader->due) + backlog_length(loader->failed) + backlog_length(loader->unreleased);
}

static void *run_loader(void *data)
{
    Loader *loader = data;
    loader->tools.versions = versions_new(loader->tools.site);
    while (!loader->tools.site->stopping) {
        retry_what_is_due(loader);
        if (loader->sweep != SWEEP_NONE)
            sweep_table(loader);
        count_backlog(loader);
        if (backlog_length(loader->due) > 0)
            load_some(loader);
        bool idle = backlog_length(loader->due) == 0;
        if (idle)
            tidy_up(loader);
        count_backlog(loader);
        read_mail(loader, idle);
    }
    versions_free(loader->tools.versions);
    return NULL;
}

Loader *loader_new(Site *site, Broadcaster *broadcaster)
{
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){
        .tools.site = site,
        .tools.broadcaster = broadcaster,
        .tools.unusable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_error_free),
        .mail = g_async_queue_new_full(g_free),
        .fetchers = g_thread_pool_new(run_fetch, loader, FETCHERS, FALSE, NULL),
        .sweep = SWEEP_ALL,
        .due = backlog_new(),
        .failed = backlog_new(),
        .unreleased = backlog_new(),
        .fetches = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, fetch_free),
    };
    return loader;
}

void loader_start(Loader *loader)
{
    loader->thread = g_thread_new("loader", run_loader, loader);
}

void loader_join(Loader *loader)
{
    loader_sweep(loader);
    g_thread_join(loader->thread);
}

void loader_free(Loader *loader)
{
    g_thread_pool_free(loader->fetchers, TRUE, TRUE);
    g_hash_table_unref(loader->fetches);
    backlog_free(loader->unreleased);
    backlog_free(loader->failed);
    backlog_free(loader->due);
    g_async_queue_unref(loader->mail);
    g_hash_table_unref(loader->tools.unusable);
    g_free(loader);
}
