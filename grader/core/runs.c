/* A run's moves between waiting and final, as rows and ledger lines. */
#include "grader/core/runs.h"

#include "grader/core/change.h"
#include "grader/core/ephemeral.h"
#include "grader/core/notify.h"
#include "grader/core/scheduler.h"
#include "grader/store/contest_records.h"

#define VERDICT_COUNTER "verdict_"

static void rename_member(json_t *object, const char *old, const char *new)
{
    json_t *value = json_object_get(object, old);
    if (value) {
        json_object_set(object, new, value);
        json_object_del(object, old);
    }
}

/* Readers of the ledger take a line with a `verdict` for a result in force, so a staged one's has another name. */
void run_record(Core *core, const Run *run, const char *event, json_t *fields)
{
    if (run->id < 0) {
        json_decref(fields);
        return;
    }
    g_autofree char *staged_event = run->staging ? g_strconcat("staged_", event, NULL) : NULL;
    if (run->staging) {
        rename_member(fields, "verdict", "new_verdict");
        rename_member(fields, "score", "new_score");
        json_object_set_new(fields, "rejudge_id", json_integer(run->staging));
    }
    ledger_add(core->ledger, staged_event ?: event, run->id, run->owner, run->name, fields);
}

void run_record_rejudge(Core *core, const Run *run, const char *by)
{
    run_record(core, run, "rejudged",
               json_pack("{ss ss so*}", "problem", run->problem, "version", run->version, "by",
                         by ? json_text(by, -1) : NULL));
}

Unfinished run_next_row(Core *core, gint64 run_id)
{
    g_autoptr(Result) last = store_result(core->db, run_id, 0);
    gint64 attempt = MAX(last ? last->attempt : 0, store_spent_attempt(core->db, run_id));
    attempt = MAX(attempt, store_counter(core->db, COUNTER_LAST_LOST_ATTEMPT));
    return (Unfinished){.run_id = run_id, .attempt_base = attempt - core->epoch};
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

/* All that follows from a new result in force, once that is stored. */
static void publish(Core *core, const Run *run, const Result *earlier, const Result *result, const char *subtasks)
{
    Db *db = db_of(core, run->id);
    if (run_contest(run) && (subtasks || earlier))
        store_set_subtasks(db, run->id, subtasks);
    if (earlier)
        count_verdict(db, earlier->verdict, -1);
    count_verdict(db, result->verdict, 1);
    if (run->origin)
        store_outbox_add(db, result);
    change_touch_run(core, run->id, true);
    notify_name(core, run->owner, run->name);
}

/* Staged runs */

/* For a run that is final. Its last attempt may have ended in this very transaction, and left its parts. */
static void queue_staged(Core *core, StagedRun *staged)
{
    staged->state = STAGED_QUEUED;
    store_put_staged_run(core->db, staged);
    Unfinished row = run_next_row(core, staged->run_id);
    row.attempts_left = (int)core->settings->max_attempts;
    row.requirements = g_intern_string(staged->requirements);
    run_enqueue(core, &row, LEVEL_LOW);
    scheduler_forget_attempts(core, staged->run_id);
}

void run_stage(Core *core, const Run *run, gint64 staging, const char *requirements)
{
    StagedRun staged = {run->id, staging, STAGED_DEFERRED, run->version, run->language, (char *)requirements};
    if (store_is_final(core->db, run->id))
        queue_staged(core, &staged);
    else
        store_put_staged_run(core->db, &staged);
    run_record(core, run, "staged", json_pack("{sI ss}", "rejudge_id", (json_int_t)staging, "version", run->version));
}

static void conclude_staged(Core *core, const Conclusion *conclusion)
{
    Result *result = conclusion->result;
    g_autoptr(StagedRun) staged = store_staged_run(core->db, result->run_id);
    if (!staged)
        return;
    result->serial = -result->attempt;
    store_files(core->db, conclusion);
    staged->state = STAGED_JUDGED;
    staged->serial = result->serial;
    staged->subtasks = g_strdup(conclusion->subtasks);
    store_put_staged_run(core->db, staged);
    change_touch_run(core, result->run_id, false);
}

void run_adopt_staged(Core *core, const StagedRun *staged, const char *by)
{
    g_autoptr(Run) run = store_run(core->db, staged->run_id);
    g_autoptr(Result) earlier = store_result(core->db, staged->run_id, 0);
    g_autoptr(Result) result = store_result(core->db, staged->run_id, staged->serial);
    if (!run || !earlier || !result) {
        db_note_damage(core->db);
        return;
    }
    staged_run_lay_terms(staged, run);
    store_update_terms(core->db, run);
    result->serial = earlier->serial + 1;
    result->finished_at = core_wall_time(core);
    store_adopt_staged_result(core->db, staged, result);
    publish(core, run, earlier, result, staged->subtasks);

    g_auto(Fraction) score;
    mpq_init(score);
    fraction_parse(score, result->score);
    run_record_rejudge(core, run, by);
    run_record(core, run, "applied",
               json_pack("{sI sI ss so}", "rejudge_id", (json_int_t)staged->staging, "attempt",
                         (json_int_t)result->attempt, "verdict", result->verdict, "score", fraction_json(score)));
}

/* Concluding */

void run_conclude(Core *core, const Run *run, gint64 attempt, Conclusion *conclusion)
{
    Db *db = db_of(core, run->id);
    Result *result = conclusion->result;
    result->attempt = attempt;
    result->finished_at = core_wall_time(core);
    store_delete_unfinished(db, run->id);
    if (run->staging) {
        conclude_staged(core, conclusion);
        return;
    }
    g_autoptr(Result) earlier = store_result(db, run->id, 0);
    result->serial = earlier ? earlier->serial + 1 : 1;
    gint64 size = store_files(db, conclusion);
    publish(core, run, earlier, result, conclusion->subtasks);
    if (run->id < 0)
        ephemeral_charge(core, run->id, size);
    g_autoptr(StagedRun) deferred = store_staged_run(db, run->id);
    if (deferred)
        queue_staged(core, deferred);
}
