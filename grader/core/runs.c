/* A run's moves between waiting and final, as rows and ledger lines. */
#include "grader/core/runs.h"

#include "grader/core/change.h"
#include "grader/core/ephemeral.h"
#include "grader/core/notify.h"
#include "grader/core/scheduler.h"
#include "grader/store/contest_records.h"

#define VERDICT_COUNTER "verdict_"

void run_record(Core *core, const Run *run, const char *event, json_t *fields)
{
    if (run->id > 0)
        ledger_add(core->ledger, event, run->id, run->owner, run->name, fields);
    else
        json_decref(fields);
}

void run_put_back(Core *core, Unfinished *row)
{
    row->attempt_base++;
    row->queued_at = core_wall_time(core);
    store_put_unfinished(db_of(core, row->run_id), row);
    change_touch_run(core, row->run_id, false);
}

void run_enqueue(Core *core, Unfinished *row, Level level)
{
    row->level = level;
    row->position = scheduler_next_position(core);
    run_put_back(core, row);
}

static void count_verdict(Db *db, const char *verdict, gint64 amount)
{
    g_autofree char *counter = g_strconcat(VERDICT_COUNTER, verdict, NULL);
    store_add_counter(db, counter, amount);
}

gint64 verdict_total(Core *core, Verdict verdict)
{
    g_autofree char *counter = g_strconcat(VERDICT_COUNTER, verdict_name(verdict), NULL);
    return store_counter(core->db, counter);
}

/* Returns how many bytes were stored. */
static gint64 store_files(Db *db, const Conclusion *conclusion)
{
    store_add_result(db, conclusion->result, &conclusion->details);
    gint64 size = (gint64)g_bytes_get_size(conclusion->details.bytes);
    GHashTableIter each;
    void *name = NULL, *file = NULL;
    g_hash_table_iter_init(&each, conclusion->files);
    while (g_hash_table_iter_next(&each, &name, &file)) {
        store_add_artifact(db, conclusion->result, name, file);
        size += (gint64)g_bytes_get_size(((HashedBytes *)file)->bytes);
    }
    return size;
}

void run_conclude(Core *core, const Run *run, gint64 attempt, Conclusion *conclusion)
{
    Db *db = db_of(core, run->id);
    g_autoptr(Result) earlier = store_result(db, run->id, 0);
    Result *result = conclusion->result;
    result->serial = earlier ? earlier->serial + 1 : 1;
    result->attempt = attempt;
    result->finished_at = core_wall_time(core);
    gint64 size = store_files(db, conclusion);
    if (run_contest(run) && (conclusion->subtasks || earlier))
        store_set_subtasks(db, run->id, conclusion->subtasks);
    store_delete_unfinished(db, run->id);
    if (earlier)
        count_verdict(db, earlier->verdict, -1);
    count_verdict(db, result->verdict, 1);
    if (run->origin)
        store_outbox_add(db, result);
    if (run->id < 0)
        ephemeral_charge(core, run->id, size);
    change_touch_run(core, run->id, true);
    notify_name(core, run->owner, run->name);
}
