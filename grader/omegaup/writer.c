/* Passes over the outbox, a page at a time. Results are written in bundles, each with one transaction. What those leave
 * is written alone. A result that fails then is set aside for a while, so that it holds up no other. */
#include "grader/omegaup/writer.h"

#include "grader/base/units.h"
#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"
#include "grader/omegaup/delivery.h"
#include "grader/routes/routes.h"
#include "grader/store/store.h"

/* A result is mostly a wait for syncs, which the disk can share between several. */
#define WRITE_THREADS 8

/* The most results in a bundle, and the size of their files from which it takes no more. */
#define BUNDLE_RESULTS 16
#define BUNDLE_SIZE (4 * MIB)

struct Writer {
    Site *site;
    Broadcaster *broadcaster;
    Loader *loader;
    GThread *thread;
    GAsyncQueue *wake_ups;
    GAsyncQueue *idle_dbs;   /* read-only connections, kept because opening one costs more than reading a result */
    atomic_bool unreachable; /* MySQL was found down in this pass */

    /* The thread's own */
    GHashTable *set_aside; /* of run ids */
    Backoff backoff;
};

typedef struct {
    gint64 run_id;
    Run *run;
    Result *result;
    GBytes *details, *logs, *outputs;
} StoredResult;

typedef struct {
    gint64 run_id;
    gint64 serial, row_id; /* once it is read */
    bool delivered;
    GError *error;
} WriteBack;

typedef struct {
    gint64 after;
    GArray *ids;
} OutboxPage;

static void stored_result_clear(StoredResult *stored)
{
    g_clear_pointer(&stored->run, run_free);
    g_clear_pointer(&stored->result, result_free);
    g_bytes_unref(stored->details);
    g_bytes_unref(stored->logs);
    g_bytes_unref(stored->outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredResult, stored_result_clear)

static void read_page(Core *core, void *data)
{
    OutboxPage *page = data;
    page->ids = core_outbox(core, page->after, SITE_BATCH);
}

/* On a connection of this thread's own, since the files may be large. */
static bool read_stored_result(Writer *writer, StoredResult *stored, GError **error)
{
    const Settings *settings = core_settings(writer->site->core);
    g_autoptr(Db) db = g_async_queue_try_pop(writer->idle_dbs);
    if (!db)
        db = store_open_read_only(settings->state, error);
    if (!db)
        return false;
    db_script(db, "BEGIN");
    stored->run = store_run(db, stored->run_id);
    stored->result = store_result(db, stored->run_id, 0);
    if (stored->result) {
        stored->details = store_details(db, stored->result);
        stored->logs = store_artifact(db, stored->result, "logs.txt");
        if (settings->omegaup_outputs)
            stored->outputs = store_artifact(db, stored->result, "files.zip");
    }
    if (!db_commit(db, error))
        return false;
    g_async_queue_push_front(writer->idle_dbs, g_steal_pointer(&db));
    return true;
}

static void remove_from_outbox(Core *core, void *item, CoreDone done, void *done_data)
{
    const WriteBack *task = item;
    core_outbox_done(core, task->run_id, task->serial, done, done_data);
}

static Delivery *read_delivery(Writer *writer, WriteBack *task, GError **error)
{
    g_auto(StoredResult) stored = {task->run_id};
    if (!read_stored_result(writer, &stored, error))
        return NULL;
    if (!stored.run || !stored.run->origin || !stored.details) {
        fail(error, ERROR_FAILED, "Run %" G_GINT64_FORMAT " is in the outbox without a result. Run gradefs fsck.",
             task->run_id);
        return NULL;
    }
    task->serial = stored.result->serial;
    task->row_id = g_ascii_strtoll(stored.run->origin, NULL, 10);
    SiteResult result = {
        .id = task->row_id,
        .guid = stored.run->guid,
        .rejudged = stored.result->serial > 1,
        .details = stored.details,
        .logs = stored.logs,
        .outputs = stored.outputs,
    };
    return delivery_new(&result, error);
}

static bool may_go_on(Writer *writer)
{
    return !writer->unreachable && !writer->site->stopping;
}

/* `item` is an array of WriteBack. No failure is kept: write_alone meets it again, and can tell whose it is. */
static void write_bundle(void *item, void *data)
{
    g_autoptr(GPtrArray) tasks = item;
    Writer *writer = data;
    if (!may_go_on(writer))
        return;
    g_autoptr(GPtrArray) deliveries = g_ptr_array_new_with_free_func((GDestroyNotify)delivery_free);
    for (size_t size = 0; deliveries->len < tasks->len && size < BUNDLE_SIZE;) {
        Delivery *delivery = read_delivery(writer, tasks->pdata[deliveries->len], NULL);
        if (!delivery)
            return;
        g_ptr_array_add(deliveries, delivery);
        size += delivery_size(delivery);
    }
    if (!deliver(writer->site, writer->broadcaster, (Delivery **)deliveries->pdata, deliveries->len, false, NULL))
        return;
    for (guint i = 0; i < deliveries->len; i++)
        ((WriteBack *)tasks->pdata[i])->delivered = true;
}

static void write_alone(void *item, void *data)
{
    WriteBack *task = item;
    Writer *writer = data;
    if (!may_go_on(writer))
        return;
    g_autoptr(Delivery) delivery = read_delivery(writer, task, &task->error);
    if (delivery)
        task->delivered = deliver(writer->site, writer->broadcaster, &delivery, 1, true, &task->error);
    if (task->delivered)
        return;
    if (task->row_id) {
        g_autofree char *name = http_run_name(task->row_id);
        g_prefix_error(&task->error, "%s: ", name);
    }
    if (error_code(task->error) == ERROR_UNREACHABLE)
        writer->unreachable = true;
}

static void write_in_bundles(Writer *writer, WriteBack *tasks, guint count)
{
    GThreadPool *threads = g_thread_pool_new(write_bundle, writer, WRITE_THREADS, FALSE, NULL);
    for (guint first = 0; first < count; first += BUNDLE_RESULTS) {
        GPtrArray *bundle = g_ptr_array_new();
        for (guint i = first; i < MIN(first + BUNDLE_RESULTS, count); i++)
            g_ptr_array_add(bundle, &tasks[i]);
        g_thread_pool_push(threads, bundle, NULL);
    }
    g_thread_pool_free(threads, FALSE, TRUE);
}

static void write_the_rest(Writer *writer, WriteBack *tasks, guint count)
{
    GThreadPool *threads = g_thread_pool_new(write_alone, writer, WRITE_THREADS, FALSE, NULL);
    for (guint i = 0; i < count; i++)
        if (!tasks[i].delivered)
            g_thread_pool_push(threads, &tasks[i], NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
}

static void set_aside(Writer *writer, gint64 run_id, const GError *trouble)
{
    g_hash_table_add(writer->set_aside, GSIZE_TO_POINTER(run_id));
    site_set_trouble(writer->site, PART_WRITE_BACK, trouble);
    backoff_begin(&writer->backoff);
}

static void settle(Writer *writer, GPtrArray *delivered)
{
    g_autoptr(GPtrArray) errors = site_change(writer->site, remove_from_outbox, delivered);
    for (guint i = 0; i < delivered->len; i++) {
        const WriteBack *task = delivered->pdata[i];
        if (errors->pdata[i])
            set_aside(writer, task->run_id, errors->pdata[i]);
        else
            loader_release(writer->loader, task->row_id);
    }
}

static void write_page(Writer *writer, const GArray *ids)
{
    WriteBack tasks[SITE_BATCH] = {0};
    guint count = 0;
    for (guint i = 0; i < ids->len; i++) {
        gint64 run_id = g_array_index(ids, gint64, i);
        if (!g_hash_table_contains(writer->set_aside, GSIZE_TO_POINTER(run_id)))
            tasks[count++].run_id = run_id;
    }
    write_in_bundles(writer, tasks, count);
    write_the_rest(writer, tasks, count);

    g_autoptr(GPtrArray) delivered = g_ptr_array_new();
    for (WriteBack *task = tasks; task < tasks + count; task++) {
        g_autoptr(GError) error = task->error;
        if (error)
            set_aside(writer, task->run_id, error);
        else if (task->delivered)
            g_ptr_array_add(delivered, task);
    }
    settle(writer, delivered);
}

static void write_all(Writer *writer)
{
    writer->unreachable = false;
    for (OutboxPage page = {0}; may_go_on(writer);) {
        g_autoptr(GError) error = NULL;
        bool read = site_ask(writer->site, read_page, &page, &error);
        g_autoptr(GArray) ids = page.ids;
        if (read)
            write_page(writer, ids);
        else
            set_aside(writer, page.after, error);
        if (!read || ids->len < SITE_BATCH)
            return;
        page.after = g_array_index(ids, gint64, ids->len - 1);
    }
}

static void *run_writer(void *data)
{
    Writer *writer = data;
    while (!writer->site->stopping) {
        if (backoff_take_if_due(&writer->backoff))
            g_hash_table_remove_all(writer->set_aside);
        write_all(writer);
        if (g_hash_table_size(writer->set_aside) == 0) {
            backoff_reset(&writer->backoff);
            site_set_trouble(writer->site, PART_WRITE_BACK, NULL);
        }
        queue_pop_until(writer->wake_ups, writer->backoff.until);
    }
    return NULL;
}

/* One wake-up that is still pending serves for any number of results. */
static void wake_up(gint64 run_id, void *data)
{
    Writer *writer = data;
    if (g_async_queue_length(writer->wake_ups) <= 0)
        g_async_queue_push(writer->wake_ups, writer);
}

Writer *writer_start(Site *site, Broadcaster *broadcaster, Loader *loader)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .site = site,
        .broadcaster = broadcaster,
        .loader = loader,
        .wake_ups = g_async_queue_new(),
        .idle_dbs = g_async_queue_new_full((GDestroyNotify)db_close),
        .set_aside = g_hash_table_new(NULL, NULL),
    };
    core_subscribe(site->core, wake_up, writer);
    writer->thread = g_thread_new("write-back", run_writer, writer);
    return writer;
}

void writer_join(Writer *writer)
{
    wake_up(0, writer);
    g_thread_join(writer->thread);
}

void writer_free(Writer *writer)
{
    core_unsubscribe(writer->site->core, wake_up, writer);
    g_hash_table_unref(writer->set_aside);
    g_async_queue_unref(writer->idle_dbs);
    g_async_queue_unref(writer->wake_ups);
    g_free(writer);
}
