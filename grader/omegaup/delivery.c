/* The transaction that makes a run ready. */
#include "grader/omegaup/delivery.h"

#include "grader/omegaup/folders.h"

typedef struct {
    const SiteConfig *config;
    const Delivery *delivery;
    const json_t *result;
    Row *row;
    bool news;
} Work;

static bool is_wanted(const Row *row, const Delivery *delivery)
{
    return row && g_strcmp0(row->guid, delivery->guid) == 0 &&
           (row->status == ROW_WAITING || (row->status == ROW_READY && delivery->rejudged));
}

/* The files are written under the row's lock, so they are there when the row says ready. */
static bool write_result(Sql *sql, void *data, GError **error)
{
    Work *work = data;
    const Delivery *delivery = work->delivery;
    row_free(work->row);
    work->row = tables_lock(sql, delivery->id);
    if (!is_wanted(work->row, delivery))
        return true;
    if (!folders_store_result(work->config, delivery->id, delivery->details, delivery->logs, delivery->outputs, error))
        return false;
    /* It stays news if an earlier try did commit, unheard. */
    work->news |= !work->config->update_database || tables_finish(sql, work->row, work->result);
    return true;
}

bool deliver(Site *site, Broadcaster *broadcaster, const Delivery *delivery, GError **error)
{
    g_autoptr(json_t) result = json_parse_bytes(delivery->details, "The stored details.json", error);
    Work work = {site->config, delivery, result};
    bool written = result && sql_transact(site->database, write_result, &work, error);
    g_autoptr(Row) row = work.row;
    if (written && work.news && row)
        broadcaster_announce(broadcaster, row, result);
    return written;
}
