/* A run's moves between waiting and final, as rows and ledger lines. */
#include "grader/core/internal.h"

Db *db_of(Core *core, gint64 run_id)
{
    return run_id < 0 ? core->ephemeral_db : core->db;
}

void run_record(Core *core, const Run *run, const char *event, json_t *fields)
{
    if (run->id > 0)
        ledger_add(core->ledger, event, run->id, run->owner, run->name, fields);
    else
        json_decref(fields);
}

void run_enqueue(Core *core, Unfinished *row, Level level)
{
    row->attempt_base++;
    row->level = level;
    row->position = ++core->last_position;
    row->queued_at = g_get_real_time();
    store_put_unfinished(db_of(core, row->run_id), row);
    g_array_append_val(core->touched, row->run_id);
}

/* A rejudge. A run that is not final keeps its level, so that a rejudge never holds back a fresh submission. */
void run_start_over(Core *core, const Run *run, const Problem *version, Level level)
{
    Unfinished row = {.run_id = run->id};
    if (store_unfinished(core->db, run->id, &row)) {
        attempt_supersede(core, run, &row);
        level = MAX(row.level, LEVEL_NORMAL);
    } else {
        g_autoptr(Result) last = store_result(core->db, run->id, 0);
        row.attempt_base = (last ? last->attempt : 0) - core->epoch;
    }
    row.attempts_left = (int)core->settings->max_attempts;
    row.audience = version->audience;
    row.language = run->language;
    store_update_terms(core->db, run);
    run_enqueue(core, &row, level);
    run_record(core, run, "rejudged", json_pack("{ss ss}", "problem", run->problem, "version", run->version));
    g_hash_table_remove(core->leftovers, &run->id);
}

static void count_verdict(Db *db, const char *verdict, gint64 amount)
{
    g_autofree char *counter = g_strconcat(VERDICT_COUNTER, verdict, NULL);
    store_add_counter(db, counter, amount);
}

static Result *summarise(const Run *run, const json_t *details)
{
    g_auto(Fraction) score, max_score;
    mpq_inits(score, max_score, NULL);
    fraction_parse(max_score, run->max_score);
    result_score(details, score);
    g_autofree char *line = result_line(details, max_score);
    g_autofree char *label = run_label(run);
    Result *result = g_new0(Result, 1);
    result->run_id = run->id;
    result->finished_at = g_get_real_time();
    result->version = g_strdup(run->version);
    result->verdict = g_strdup(verdict_name(result_verdict(details)));
    result->line = g_strconcat(line, " run=", label, NULL);
    result->score = fraction_text(score);
    mpq_mul(score, score, max_score);
    result->points = fraction_text(score);
    return result;
}

/* Returns how many bytes were stored. */
static gint64 store_files(Db *db, const Result *result, const json_t *details, GHashTable *artifacts)
{
    g_autoptr(GBytes) text = json_line(details);
    store_add_result(db, result, text);
    gint64 size = (gint64)g_bytes_get_size(text);
    GHashTableIter each;
    void *name = NULL, *data = NULL;
    for (g_hash_table_iter_init(&each, artifacts); g_hash_table_iter_next(&each, &name, &data);) {
        store_add_artifact(db, result, name, data);
        size += (gint64)g_bytes_get_size(data);
    }
    return size;
}

void run_conclude(Core *core, const Run *run, gint64 attempt, json_t *details, GHashTable *artifacts)
{
    Db *db = db_of(core, run->id);
    g_autoptr(Result) earlier = store_result(db, run->id, 0);
    g_autoptr(Result) result = summarise(run, details);
    result->serial = earlier ? earlier->serial + 1 : 1;
    result->attempt = attempt;
    gint64 size = store_files(db, result, details, artifacts);
    store_delete_unfinished(db, run->id);
    if (earlier)
        count_verdict(db, earlier->verdict, -1);
    count_verdict(db, result->verdict, 1);
    if (run->origin)
        store_outbox_add(db, result);
    if (run->id < 0)
        ephemeral_charge(core, run->id, size);
    g_array_append_val(core->touched, run->id);
    g_array_append_val(core->finals, run->id);
    stir_name(core, run->owner, run->name);
}

void run_refresh(Core *core, gint64 run_id)
{
    Unfinished row = {0};
    bool unfinished = store_unfinished(db_of(core, run_id), run_id, &row);
    g_autoptr(GError) error = NULL;
    if (!core_check(core, &error))
        g_error("What was just committed cannot be read: %s", error->message);
    gint64 attempt = row.attempt_base + core->epoch;
    Claim *claim = core_claim_of_run(core, run_id);
    if (claim && unfinished && claim->attempt == attempt)
        return;
    if (claim)
        claim_free(core, claim);
    Waiting *waiting = queue_find(&core->queue, run_id);
    if (waiting)
        queue_remove(&core->queue, waiting);
    if (unfinished) {
        queue_push(&core->queue, &row, attempt);
        stir_work(core);
    } else {
        g_hash_table_remove(core->leftovers, &run_id);
    }
    stir_run(core, run_id);
}
