/* Passes over the outbox. A result that fails is set aside for a while, so that it holds up no other. */
#include "grader/omegaup/writer.h"

#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"
#include "grader/omegaup/delivery.h"

struct Writer {
    Site *site;
    Broadcaster *broadcaster;
    Loader *loader;
    GThread *thread;
    GAsyncQueue *bell;

    /* The thread's own */
    Sql *sql;
    GHashTable *set_aside; /* of run ids */
    Backoff backoff;
};

typedef struct {
    gint64 run_id;
    Run *run;
    Result *result;
    GBytes *details, *logs, *outputs;
} Parcel;

typedef struct {
    gint64 run_id, serial, row_id;
} Receipt;

typedef struct {
    gint64 after;
    GArray *ids;
} Page;

static void parcel_clear(Parcel *parcel)
{
    g_clear_pointer(&parcel->run, run_free);
    g_clear_pointer(&parcel->result, result_free);
    g_bytes_unref(parcel->details);
    g_bytes_unref(parcel->logs);
    g_bytes_unref(parcel->outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parcel, parcel_clear)

static void read_page(Core *core, void *data)
{
    Page *page = data;
    page->ids = core_outbox(core, page->after, SITE_BATCH);
}

static void read_parcel(Core *core, void *data)
{
    Parcel *parcel = data;
    parcel->run = core_run(core, parcel->run_id);
    parcel->result = core_result(core, parcel->run_id, 0);
    if (!parcel->result)
        return;
    parcel->details = core_details(core, parcel->result);
    parcel->logs = core_artifact(core, parcel->result, "logs.txt");
    parcel->outputs = core_artifact(core, parcel->result, "files.zip");
}

static void strike_off(Core *core, void *item, CoreDone done, void *done_data)
{
    const Receipt *receipt = item;
    core_outbox_done(core, receipt->run_id, receipt->serial, done, done_data);
}

static Receipt *write_one(Writer *writer, gint64 run_id, GError **error)
{
    g_auto(Parcel) parcel = {run_id};
    if (!site_ask(writer->site, read_parcel, &parcel, error))
        return NULL;
    if (!parcel.run || !parcel.run->origin || !parcel.details) {
        fail(error, ERROR_FAILED, "Run %" G_GINT64_FORMAT " is in the outbox without a result. Run gradefs fsck.",
             run_id);
        return NULL;
    }
    Delivery delivery = {
        .id = g_ascii_strtoll(parcel.run->origin, NULL, 10),
        .guid = parcel.run->guid,
        .rejudged = parcel.result->serial > 1,
        .details = parcel.details,
        .logs = parcel.logs,
        .outputs = parcel.outputs,
    };
    if (!deliver(writer->site, writer->sql, writer->broadcaster, &delivery, error)) {
        g_prefix_error(error, "omegaup-%s: ", parcel.run->origin);
        return NULL;
    }
    return g_memdup2(&(Receipt){run_id, parcel.result->serial, delivery.id}, sizeof(Receipt));
}

static void set_aside(Writer *writer, gint64 run_id, const GError *trouble)
{
    g_hash_table_add(writer->set_aside, GSIZE_TO_POINTER(run_id));
    site_set_trouble(writer->site, PART_WRITE_BACK, trouble);
    backoff_begin(&writer->backoff);
}

static void settle(Writer *writer, GPtrArray *receipts)
{
    g_autoptr(GPtrArray) errors = site_change(writer->site, strike_off, receipts);
    for (guint i = 0; i < receipts->len; i++) {
        const Receipt *receipt = receipts->pdata[i];
        if (errors->pdata[i])
            set_aside(writer, receipt->run_id, errors->pdata[i]);
        else
            loader_release(writer->loader, receipt->row_id);
    }
}

/* False when there is no use in going on. */
static bool write_page(Writer *writer, const GArray *ids)
{
    g_autoptr(GPtrArray) receipts = g_ptr_array_new_with_free_func(g_free);
    bool reachable = true;
    for (guint i = 0; i < ids->len && reachable && !writer->site->stopping; i++) {
        gint64 run_id = g_array_index(ids, gint64, i);
        if (g_hash_table_contains(writer->set_aside, GSIZE_TO_POINTER(run_id)))
            continue;
        g_autoptr(GError) error = NULL;
        Receipt *receipt = write_one(writer, run_id, &error);
        if (receipt)
            g_ptr_array_add(receipts, receipt);
        else
            set_aside(writer, run_id, error);
        reachable = receipt || error_code(error) != ERROR_UNREACHABLE;
    }
    settle(writer, receipts);
    return reachable && !writer->site->stopping;
}

static void write_all(Writer *writer)
{
    for (Page page = {0};;) {
        g_autoptr(GError) error = NULL;
        bool read = site_ask(writer->site, read_page, &page, &error);
        g_autoptr(GArray) ids = page.ids;
        if (!read)
            set_aside(writer, page.after, error);
        if (!read || !write_page(writer, ids) || ids->len < SITE_BATCH)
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
        queue_pop_until(writer->bell, writer->backoff.until);
    }
    return NULL;
}

/* One ring that is still unheard serves for any number of results. */
static void ring(gint64 run_id, void *data)
{
    Writer *writer = data;
    if (g_async_queue_length(writer->bell) <= 0)
        g_async_queue_push(writer->bell, writer);
}

Writer *writer_start(Site *site, Broadcaster *broadcaster, Loader *loader)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .site = site,
        .broadcaster = broadcaster,
        .loader = loader,
        .bell = g_async_queue_new(),
        .sql = sql_new(&site->config->database),
        .set_aside = g_hash_table_new(NULL, NULL),
    };
    core_subscribe(site->core, ring, writer);
    writer->thread = g_thread_new("write-back", run_writer, writer);
    return writer;
}

void writer_join(Writer *writer)
{
    ring(0, writer);
    g_thread_join(writer->thread);
}

void writer_free(Writer *writer)
{
    core_unsubscribe(writer->site->core, ring, writer);
    g_hash_table_unref(writer->set_aside);
    sql_free(writer->sql);
    g_async_queue_unref(writer->bell);
    g_free(writer);
}
