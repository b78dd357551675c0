/* The transaction that makes a run ready. */
#include "grader/omegaup/delivery.h"

#include "grader/core/sight.h"
#include "grader/omegaup/folders.h"
#include "grader/score/result.h"

typedef struct {
    const SiteConfig *config;
    const SiteDelivery *delivery;
    const json_t *result;   /* the submitter's copy */
    GBytes *details, *logs; /* as they go into the old grader's folder */
    RunRow *row;
    bool news; /* this delivery changed the row, so it is to be broadcast */
} DeliveryWork;

static bool is_wanted(const RunRow *row, const SiteDelivery *delivery)
{
    if (!row || g_strcmp0(row->guid, delivery->guid) != 0)
        return false;
    if (row->status == ROW_READY)
        return delivery->rejudged;
    return row->status == ROW_WAITING;
}

/* The files are written under the row's lock, so they are there when the row says ready. */
static bool write_result(Sql *sql, void *data, GError **error)
{
    DeliveryWork *work = data;
    const SiteDelivery *delivery = work->delivery;
    g_autoptr(RunRow) locked = tables_lock(sql, delivery->id);
    row_free(work->row);
    work->row = tables_row(sql, delivery->id);
    if (!locked || !is_wanted(work->row, delivery))
        return true;
    if (!folders_store_result(work->config, delivery->id, work->details, work->logs, delivery->outputs, error))
        return false;
    /* It stays news if an earlier try did commit, unheard. */
    if (!work->config->update_database || tables_finish(sql, work->row, work->result))
        work->news = true;
    return true;
}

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

bool deliver(Site *site, Broadcaster *broadcaster, const SiteDelivery *delivery, GError **error)
{
    g_autoptr(json_t) full = json_parse_bytes(delivery->details, "The stored details.json", error);
    if (!full)
        return false;

    /* The frontend passes details.json on to the contestant, so nothing below sees the full result. */
    g_autoptr(json_t) shown = sight_result(SIGHT_SUBMITTER, full);
    g_autoptr(GBytes) details = json_line(shown);
    g_autoptr(GBytes) logs = log_with_reasons(delivery->logs, full, shown);
    DeliveryWork work = {
        .config = site->config, .delivery = delivery, .result = shown, .details = details, .logs = logs};
    bool written = sql_transact(site->database, write_result, &work, error);
    g_autoptr(RunRow) row = work.row;
    if (written && work.news && row)
        broadcaster_announce(broadcaster, row, shown);
    return written;
}
