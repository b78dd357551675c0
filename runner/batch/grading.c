/* Turning shards into parts. */
#include "runner/batch/grading.h"

#include "grader/base/error.h"
#include "runner/judge/pool.h"

/* How many events, for each runner, may wait in finished shards behind a slow one. */
#define BACKLOG_PER_RUNNER 16

/* A shard whose part has not been handed over. */
typedef struct {
    ShardPart *part;
    guint pending; /* jobs in the pool */
    GError *failure;
} OpenShard;

typedef struct {
    const GradingOrder *order;
    Pool *pool;          /* started by the first submission: marks need no sandbox */
    GQueue open;         /* oldest first; the newest is being read */
    GHashTable *entries; /* each PartEntry in the pool, and its OpenShard */
    bool stopping;       /* some shard has failed */
} Grading;

static void open_free(void *data)
{
    OpenShard *open = data;
    part_free(open->part);
    g_clear_error(&open->failure);
    g_free(open);
}

/* Takes `failure`. A shard keeps its first. */
static void fail_shard(Grading *grading, OpenShard *open, GError *failure)
{
    grading->stopping = true;
    if (open->failure)
        g_error_free(failure);
    else
        open->failure = failure;
}

static void hand_over_finished(Grading *grading)
{
    const GradingOrder *order = grading->order;
    for (GList *link = grading->open.head, *next; link; link = next) {
        OpenShard *open = link->data;
        next = link->next;
        if (open->failure)
            return;
        if (open->pending > 0 || !open->part->origin) {
            if (order->independent)
                continue;
            return;
        }
        GError *failure = NULL;
        if (!order->finished(open->part, order->data, &failure)) {
            fail_shard(grading, open, failure);
            return;
        }
        g_queue_delete_link(&grading->open, link);
        open_free(open);
    }
}

static GError *judge_error(const Grading *grading, const PartEntry *entry, const json_t *result)
{
    g_autofree char *path = work_shard_path(grading->order->work, entry->part->shard);
    g_autoptr(GString) id = g_string_new(NULL);
    exact_print(id, json_object_get(entry->row, "id"));
    return g_error_new(GRADEFS_ERROR, ERROR_FAILED, "%s: The submission %s could not be judged (JE): %s", path, id->str,
                       json_string_value(json_object_get(result, "judge_error")) ?: "No reason was given.");
}

static void take_outcome(void *tag, const Outcome *outcome, void *data)
{
    Grading *grading = data;
    OpenShard *open = g_hash_table_lookup(grading->entries, tag);
    bool whole = grading->order->independent;
    if (result_verdict(outcome->result) == VERDICT_JE && !whole)
        fail_shard(grading, open, judge_error(grading, tag, outcome->result));
    else
        entry_settle(tag, outcome->result, whole);
    g_hash_table_remove(grading->entries, tag);
    open->pending--;
    grading->order->step(grading->order->data);
    hand_over_finished(grading);
}

static bool take_event(const ShardEvent *event, const Job *job, void *data, GError **error)
{
    Grading *grading = data;
    OpenShard *open = g_queue_peek_tail(&grading->open);
    if (grading->stopping)
        return fail(error, ERROR_CANCELLED, "Grading has stopped.");
    if (!job) {
        part_add_mark(open->part, event);
        grading->order->step(grading->order->data);
        return true;
    }
    const GradingOrder *order = grading->order;
    if (!grading->pool)
        grading->pool = pool_new(order->work->settings, order->languages, take_outcome, grading, error);
    if (!grading->pool)
        return false;
    PartEntry *entry = entry_new(open->part, event, job->language);
    g_hash_table_insert(grading->entries, entry, open);
    open->pending++;
    pool_add(grading->pool, job, entry);
    return true;
}

/* Whether the shards behind the oldest hold so much that memory would no longer be bounded by one of them. */
static bool is_backlogged(const Grading *grading)
{
    gint64 held = 0;
    for (const GList *link = grading->open.head; link && link->next; link = link->next)
        held += ((const OpenShard *)link->next->data)->part->sum.events + 1;
    return held > BACKLOG_PER_RUNNER * MAX(grading->order->work->settings->runners, 1);
}

static void start_shard(Grading *grading, const char *shard)
{
    OpenShard *open = g_new0(OpenShard, 1);
    open->part = part_new(shard);
    g_queue_push_tail(&grading->open, open);
    GError *failure = NULL;
    open->part->origin = grading->order->read(shard, take_event, grading, grading->order->data, &failure);
    if (failure)
        fail_shard(grading, open, failure);
    hand_over_finished(grading);
    if (grading->pool && is_backlogged(grading))
        pool_finish(grading->pool);
}

static const GError *oldest_failure(Grading *grading)
{
    const OpenShard *oldest = g_queue_peek_head(&grading->open);
    return oldest ? oldest->failure : NULL;
}

bool grading_run(const GradingOrder *order, const char *const *shards, GError **error)
{
    g_autoptr(GHashTable) entries = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)entry_free, NULL);
    Grading grading = {.order = order, .entries = entries};
    for (; *shards && !grading.stopping; shards++)
        start_shard(&grading, *shards);
    if (grading.pool && !oldest_failure(&grading))
        pool_finish(grading.pool);
    g_clear_pointer(&grading.pool, pool_free);
    if (grading.stopping)
        g_propagate_error(error, g_error_copy(oldest_failure(&grading)));
    g_queue_clear_full(&grading.open, open_free);
    return !grading.stopping;
}
