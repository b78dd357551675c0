/* The transaction that makes runs ready. */
#include "grader/omegaup/delivery.h"

#include "grader/core/sight.h"
#include "grader/omegaup/folders.h"
#include "grader/score/result.h"

struct Delivery {
    gint64 id;
    char *guid;
    bool rejudged;
    json_t *shown;                    /* the submitter's copy */
    GBytes *details, *logs, *outputs; /* as they go into the old grader's folder */
    RowResult written;                /* if it changed the row, it is to be broadcast */
};

typedef struct {
    const SiteConfig *config;
    Delivery **deliveries;
    guint count;
    bool wait;
} DeliveryWork;

/* The site shows the log only to a problem's admins. So that is where they find the reason for a failure, when the
 * submitter's copy lacks it. NULL if there is neither a log nor a reason. */
static GBytes *log_with_reasons(GBytes *logs, const json_t *full, const json_t *shown)
{
    static const char *const REASONS[] = {"judge_error", "compile_error"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(REASONS); i++) {
        const char *reason = json_string_value(json_object_get(full, REASONS[i]));
        if (reason && !json_object_get(shown, REASONS[i]))
            g_string_append_printf(text, "%s: %s\n", REASONS[i], reason);
    }
    if (text->len == 0)
        return logs ? g_bytes_ref(logs) : NULL;
    if (logs)
        g_string_append_len(text, g_bytes_get_data(logs, NULL), (gssize)g_bytes_get_size(logs));
    return g_string_free_to_bytes(g_steal_pointer(&text));
}

Delivery *delivery_new(const SiteResult *result, GError **error)
{
    g_autoptr(json_t) full = json_parse_bytes(result->details, "The stored details.json", error);
    if (!full)
        return NULL;

    /* The frontend passes details.json on to the contestant, so nothing below sees the full result. */
    json_t *shown = sight_result(SIGHT_SUBMITTER, full);
    Delivery *delivery = g_new(Delivery, 1);
    *delivery = (Delivery){
        .id = result->id,
        .guid = g_strdup(result->guid),
        .rejudged = result->rejudged,
        .shown = shown,
        .details = json_line(shown),
        .logs = log_with_reasons(result->logs, full, shown),
        .outputs = result->outputs ? g_bytes_ref(result->outputs) : NULL,
        .written.result = shown,
    };
    return delivery;
}

void delivery_free(Delivery *delivery)
{
    row_free(delivery->written.row);
    g_bytes_unref(delivery->outputs);
    g_bytes_unref(delivery->logs);
    g_bytes_unref(delivery->details);
    json_decref(delivery->shown);
    g_free(delivery->guid);
    g_free(delivery);
}

static size_t size_of(GBytes *bytes)
{
    return bytes ? g_bytes_get_size(bytes) : 0;
}

size_t delivery_size(const Delivery *delivery)
{
    return size_of(delivery->details) + size_of(delivery->logs) + size_of(delivery->outputs);
}

static void lock_rows(Sql *sql, const DeliveryWork *work)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < work->count; i++)
        g_array_append_val(ids, work->deliveries[i]->id);
    g_autoptr(GPtrArray) locked = tables_lock(sql, ids, work->wait);
    g_autoptr(GPtrArray) rows = tables_rows(sql, ids);
    for (guint i = 0; i < work->count; i++) {
        RowResult *written = &work->deliveries[i]->written;
        row_free(written->row);
        written->row = locked->pdata[i] ? g_steal_pointer(&rows->pdata[i]) : NULL;
        /* An earlier try's change counts only if it did commit, unheard. */
        if (written->row && written->row->status != ROW_READY)
            written->changed = false;
    }
}

static bool is_wanted(const Delivery *delivery)
{
    const RunRow *row = delivery->written.row;
    if (!row || g_strcmp0(row->guid, delivery->guid) != 0)
        return false;
    if (row->status == ROW_READY)
        return delivery->rejudged;
    return row->status == ROW_WAITING;
}

/* The files are written under the rows' locks, so they are there when a row says ready. */
static bool write_results(Sql *sql, void *data, GError **error)
{
    const DeliveryWork *work = data;
    lock_rows(sql, work);
    g_autoptr(FileBatch) files = file_batch_new();
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (guint i = 0; i < work->count; i++) {
        Delivery *one = work->deliveries[i];
        if (!is_wanted(one))
            continue;
        if (!folders_add_result(work->config, files, one->id, one->details, one->logs, one->outputs, error))
            return false;
        if (work->config->update_database)
            g_ptr_array_add(results, &one->written);
        else
            one->written.changed = true;
    }
    if (!file_batch_commit(files, error))
        return false;
    tables_finish(sql, results);
    return true;
}

bool deliver(Site *site, Broadcaster *broadcaster, Delivery **deliveries, guint count, bool wait, GError **error)
{
    if (!sql_transact(site->database, write_results, &(DeliveryWork){site->config, deliveries, count, wait}, error))
        return false;
    for (guint i = 0; i < count; i++) {
        const RowResult *written = &deliveries[i]->written;
        if (written->changed && written->row)
            broadcaster_announce(broadcaster, written->row, written->result);
    }
    return true;
}
