/* Passes over the outbox. A result that fails is set aside for a while, so that it holds up no other. */
#include "grader/omegaup/writer.h"

#include "grader/core/lookup.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"
#include "grader/omegaup/delivery.h"

/* A result is mostly a wait for syncs, which the disk can share between several. */
#define COURIERS 8

struct Writer {
    Site *site;
    Broadcaster *broadcaster;
    Loader *loader;
    GThread *thread;
    GAsyncQueue *bell;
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
} Parcel;

typedef struct {
    gint64 run_id;
    gint64 serial, row_id; /* once it is delivered */
    GError *error;
} Errand;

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
    const Errand *errand = item;
    core_outbox_done(core, errand->run_id, errand->serial, done, done_data);
}

static bool write_one(Writer *writer, Errand *errand, GError **error)
{
    g_auto(Parcel) parcel = {errand->run_id};
    if (!site_ask(writer->site, read_parcel, &parcel, error))
        return false;
    if (!parcel.run || !parcel.run->origin || !parcel.details)
        return fail(error, ERROR_FAILED,
                    "Run %" G_GINT64_FORMAT " is in the outbox without a result. Run gradefs fsck.", errand->run_id);
    Delivery delivery = {
        .id = g_ascii_strtoll(parcel.run->origin, NULL, 10),
        .guid = parcel.run->guid,
        .rejudged = parcel.result->serial > 1,
        .details = parcel.details,
        .logs = parcel.logs,
        .outputs = parcel.outputs,
    };
    if (!deliver(writer->site, writer->broadcaster, &delivery, error)) {
        g_prefix_error(error, "%s: ", parcel.run->name);
        return false;
    }
    errand->serial = parcel.result->serial;
    errand->row_id = delivery.id;
    return true;
}

static bool may_go_on(Writer *writer)
{
    return !writer->unreachable && !writer->site->stopping;
}

static void run_errand(void *item, void *data)
{
    Errand *errand = item;
    Writer *writer = data;
    if (may_go_on(writer) && !write_one(writer, errand, &errand->error) &&
        error_code(errand->error) == ERROR_UNREACHABLE)
        writer->unreachable = true;
}

static void set_aside(Writer *writer, gint64 run_id, const GError *trouble)
{
    g_hash_table_add(writer->set_aside, GSIZE_TO_POINTER(run_id));
    site_set_trouble(writer->site, PART_WRITE_BACK, trouble);
    backoff_begin(&writer->backoff);
}

static void settle(Writer *writer, GPtrArray *delivered)
{
    g_autoptr(GPtrArray) errors = site_change(writer->site, strike_off, delivered);
    for (guint i = 0; i < delivered->len; i++) {
        const Errand *errand = delivered->pdata[i];
        if (errors->pdata[i])
            set_aside(writer, errand->run_id, errors->pdata[i]);
        else
            loader_release(writer->loader, errand->row_id);
    }
}

static void write_page(Writer *writer, const GArray *ids)
{
    Errand errands[SITE_BATCH] = {0};
    GThreadPool *couriers = g_thread_pool_new(run_errand, writer, COURIERS, FALSE, NULL);
    for (guint i = 0; i < ids->len; i++) {
        errands[i].run_id = g_array_index(ids, gint64, i);
        if (!g_hash_table_contains(writer->set_aside, GSIZE_TO_POINTER(errands[i].run_id)))
            g_thread_pool_push(couriers, &errands[i], NULL);
    }
    g_thread_pool_free(couriers, FALSE, TRUE);

    g_autoptr(GPtrArray) delivered = g_ptr_array_new();
    for (Errand *errand = errands; errand < errands + ids->len; errand++) {
        g_autoptr(GError) error = errand->error;
        if (error)
            set_aside(writer, errand->run_id, error);
        else if (errand->serial)
            g_ptr_array_add(delivered, errand);
    }
    settle(writer, delivered);
}

static void write_all(Writer *writer)
{
    writer->unreachable = false;
    for (Page page = {0}; may_go_on(writer);) {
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
    g_async_queue_unref(writer->bell);
    g_free(writer);
}
