/* The commands that grade: part and run. Both read their input through once before they grade any of it. */
#include <string.h>

#include "grader/base/error.h"
#include "grader/store/atomic.h"
#include "runner/batch/batch.h"
#include "runner/batch/grading.h"
#include "runner/batch/record.h"

typedef struct {
    const WorkFolder *work;
    const BatchOrder *order;
    Catalogue *catalogue;
    Record *record; /* NULL for `part` */

    json_t *skipped;
    GPtrArray *wanted;  /* the shards to grade, then NULL */
    gint64 events;      /* in those */
    const char *halted; /* the shard after them that cannot or must not be graded, or NULL */
    GError *halt;       /* and why */

    guint finished;  /* how many of `wanted` */
    json_t *summary; /* of the last of them */
} BatchRun;

static void run_clear(BatchRun *run)
{
    g_clear_pointer(&run->catalogue, catalogue_free);
    g_clear_pointer(&run->record, record_free);
    json_decref(run->skipped);
    g_ptr_array_unref(run->wanted);
    g_clear_error(&run->halt);
    json_decref(run->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchRun, run_clear)

static BatchRun run_new(const WorkFolder *work, const BatchOrder *order)
{
    return (BatchRun){.work = work, .order = order, .skipped = json_array(), .wanted = g_ptr_array_new()};
}

static bool check_shard_exists(const WorkFolder *work, GStrv shards, const char *shard, GError **error)
{
    if (!g_strv_contains((const char *const *)shards, shard))
        return fail(error, ERROR_NOT_FOUND, "There is no shard \"%s\" in %s. A shard is named without its .jsonl.",
                    shard, work->in);
    return true;
}

static bool count_event(const ShardEvent *event, const Job *job, void *events, GError **error)
{
    ++*(gint64 *)events;
    return true;
}

/* Whether the shard has a sound part that records no other origin than this one. */
static bool is_done(const WorkFolder *work, const char *shard, const json_t *origin)
{
    g_auto(Sum) sum;
    sum_init(&sum);
    g_autoptr(json_t) part = part_read(work, shard, &sum, NULL, NULL, NULL);
    const json_t *recorded = json_object_get(part, "origin");
    return part && (!recorded || json_equal(recorded, origin));
}

static bool plan_shard(BatchRun *run, const char *shard, GError **error)
{
    if (g_strcmp0(shard, run->order->crash_shard) == 0)
        return fail(error, ERROR_CANCELLED, "Stopped at the shard \"%s\", as --crash-shard asked.", shard);
    gint64 events = 0;
    g_autoptr(json_t) origin = shard_read(run->catalogue, shard, count_event, &events, error);
    if (!origin)
        return false;
    if (run->order->resume && is_done(run->work, shard, origin)) {
        json_array_append_new(run->skipped, json_string(shard));
    } else {
        g_ptr_array_add(run->wanted, (void *)shard);
        run->events += events;
    }
    return true;
}

static void plan(BatchRun *run, const char *const *shards)
{
    while (*shards && plan_shard(run, *shards, &run->halt))
        shards++;
    run->halted = *shards;
    if (run->halted && run->wanted->len > 0 && error_code(run->halt) != ERROR_CANCELLED)
        g_warning("The shard \"%s\" is unusable. The run will grade those before it, and then fail.", run->halted);
    g_ptr_array_add(run->wanted, NULL);
}

static bool advance(BatchRun *run, GError **error)
{
    const char *next = run->wanted->pdata[run->finished] ?: run->halted;
    return !run->record || record_advance(run->record, run->summary, next, error);
}

static json_t *read_shard(const char *shard, ShardVisit visit, void *visit_data, void *data, GError **error)
{
    const BatchRun *run = data;
    return shard_read(run->catalogue, shard, visit, visit_data, error);
}

static bool publish(const ShardPart *part, void *data, GError **error)
{
    BatchRun *run = data;
    g_autofree char *path = work_part_path(run->work, part->shard);
    g_autofree char *staged = part_stage(part, path, error);
    if (staged && run->order->crash_write)
        return fail(error, ERROR_CANCELLED, "Stopped before renaming %s, as --crash=write asked.", staged);
    if (!staged || !atomic_publish(staged, path, error))
        return false;
    run->finished++;
    json_decref(run->summary);
    run->summary = part_summary(part);
    return advance(run, error);
}

static void step(void *data)
{
    const BatchOrder *order = ((BatchRun *)data)->order;
    order->step(order->data);
}

static bool grade(BatchRun *run, const char *const *shards, GError **error)
{
    if (!work_prepare_out(run->work, error))
        return false;
    run->catalogue = catalogue_new(run->work, error);
    if (!run->catalogue)
        return false;
    plan(run, shards);
    run->order->begin(run->events, run->order->data);
    const GradingOrder order = {.work = run->work,
                                .languages = run->catalogue->languages,
                                .read = read_shard,
                                .finished = publish,
                                .step = step,
                                .data = run};
    if (!advance(run, error) || !grading_run(&order, (const char *const *)run->wanted->pdata, error))
        return false;
    if (run->halt)
        g_propagate_error(error, g_steal_pointer(&run->halt));
    return !run->halted;
}

json_t *batch_part(const WorkFolder *work, const BatchOrder *order, GError **error)
{
    g_auto(GStrv) shards = work_shards(work, error);
    g_auto(BatchRun) run = run_new(work, order);
    if (!shards || !check_shard_exists(work, shards, order->shard, error))
        return NULL;
    if (!grade(&run, (const char *const[]){order->shard, NULL}, error))
        return NULL;
    g_autofree char *path = work_part_path(work, order->shard);
    json_object_set_new(run.summary, "path", json_text(path, -1));
    return json_incref(run.summary);
}

/* The ledger's line, with the shards told apart. */
static json_t *succeed(BatchRun *run, GStrv shards, const Sum *total, GError **error)
{
    g_autoptr(json_t) names = json_array();
    for (; *shards; shards++)
        json_array_append_new(names, json_string(*shards));
    json_t *answer = record_succeed(run->record, names, total, error);
    if (answer)
        json_object_update_new(answer, json_pack("{sO sO}", "skipped", run->skipped, "done", record_done(run->record)));
    return answer;
}

json_t *batch_run(const WorkFolder *work, const BatchOrder *order, GError **error)
{
    g_auto(GStrv) shards = work_shards(work, error);
    g_auto(BatchRun) run = run_new(work, order);
    if (!shards)
        return NULL;
    if (order->crash_shard && !check_shard_exists(work, shards, order->crash_shard, error))
        return NULL;
    run.record = record_begin(work, order->run_id, (const char *const *)shards, error);
    if (!run.record)
        return NULL;
    g_auto(Sum) total;
    sum_init(&total);
    GError *failure = NULL;
    if (grade(&run, (const char *const *)shards, &failure) && part_write_total(work, &total, &failure))
        return succeed(&run, shards, &total, error);
    g_autoptr(GError) unrecorded = NULL;
    if (!record_fail(run.record, failure->message, &unrecorded))
        g_warning("The next command will record this run: %s", unrecorded->message);
    g_propagate_error(error, failure);
    return NULL;
}
