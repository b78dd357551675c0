/* How an attempt ends: with a result, declined, given back, lost or rejudged. Each leaves one line in the ledger. */
#include "grader/core/attempt.h"

#include "grader/core/attempt_line.h"
#include "grader/core/change.h"
#include "grader/core/large_blobs.h"
#include "grader/core/lookup.h"
#include "grader/core/loop.h"
#include "grader/core/requirements.h"
#include "grader/core/scheduler.h"

#define STOPPED "The grader was stopped."
#define REJUDGED "The run was rejudged."
#define ENDED "That attempt has already ended."
#define RETRY_PAUSE G_TIME_SPAN_SECOND

typedef enum {
    END_RESULT,
    END_DECLINED,
    END_GIVEN_BACK,
    END_LOST,
    END_DAMAGED,
} EndKind;

typedef struct {
    Change change;
    EndKind kind;
    bool keeps_place; /* in the queue, rather than going to the back of `high` */
    gint64 attempt_id;
    char *runner, *reason;
    gint64 *count; /* the one of AttemptCounts that goes up once this is stored */

    /* A result has one of these three. */
    Conclusion *conclusion;
    json_t *judge_error; /* the details of the runner's own JE */
    GError *refusal;
} AttemptEnd;

/* A result that is being read, perhaps on another thread. */
typedef struct {
    Core *core;
    AttemptEnd *end;
    Run *run;
    GBytes *text;
    GHashTable *artifacts;
} ResultReading;

typedef struct {
    gint64 attempt_id;
    int pauses;
    GQueue ends;
} PausedAttempt;

struct AttemptTable {
    GHashTable *paused; /* by attempt id */
    AttemptCounts counts;
};

/* An attempt that is still its run's current one. */
typedef struct {
    Core *core;
    const Claim *claim;
    const Run *run;
    Unfinished row;
} Attempt;

AttemptTable *attempts_new(void)
{
    AttemptTable *table = g_new0(AttemptTable, 1);
    table->paused = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return table;
}

void attempts_free(AttemptTable *table)
{
    g_hash_table_unref(table->paused);
    g_free(table);
}

AttemptCounts attempts_counts(Core *core)
{
    return core->attempts->counts;
}

/* In the transaction */

static void abandon(const Attempt *attempt, const AttemptEnd *end, const char *reason)
{
    const char *when = end->kind == END_DAMAGED ? "" : " after its last attempt";
    g_autofree char *text = g_strdup_printf("The run was abandoned%s. %s", when, reason);
    g_autoptr(json_t) details = end->judge_error ? json_incref(end->judge_error) : result_failure(text);
    json_object_set_new(details, "judge_error", json_text(text, -1));
    g_autoptr(Conclusion) conclusion = conclusion_new(attempt->run, end->runner, details, attempt->claim->artifacts);
    run_record(attempt->core, attempt->run, "abandoned",
               json_pack("{ss si so}", "verdict", "JE", "score", 0, "reason", json_text(reason, -1)));
    run_conclude(attempt->core, attempt->run, attempt->claim->attempt, conclusion);
}

/* Back to the queue with `left` attempts, or abandoned if there are none. */
static void attempt_fail(Attempt *attempt, AttemptEnd *end, const char *reason, int left)
{
    AttemptCounts *counts = &attempt->core->attempts->counts;
    attempt_record_failure(attempt->core, attempt->claim, attempt->run, reason);
    attempt->row.attempts_left = left;
    end->count = left > 0 ? &counts->retries : &counts->abandoned;
    if (left <= 0)
        abandon(attempt, end, reason);
    else if (end->keeps_place)
        run_put_back(attempt->core, &attempt->row);
    else
        run_enqueue(attempt->core, &attempt->row, LEVEL_HIGH);
}

static void attempt_report(Attempt *attempt, AttemptEnd *end)
{
    if (end->conclusion) {
        attempt_record_success(attempt->core, attempt->claim, attempt->run, end->conclusion);
        run_conclude(attempt->core, attempt->run, attempt->claim->attempt, end->conclusion);
        end->count = &attempt->core->attempts->counts.finished;
        return;
    }
    const char *cause = json_string_value(json_object_get(end->judge_error, "judge_error"));
    g_autofree char *reason =
        g_strdup_printf("The runner reported JE%s%.1000s", cause ? ": " : ".", cause ? cause : "");
    attempt_fail(attempt, end, reason, MIN(attempt->row.attempts_left - 1, 1));
    scheduler_forget_parts(attempt->core, attempt->run->id);
}

/* The fence: the stored row says which attempt is current, and only that one may end. */
static bool is_current(Core *core, const Claim *claim, const Unfinished *row)
{
    return claim && claim->attempt == row->attempt_base + core->epoch;
}

static void apply(Core *core, Change *change)
{
    AttemptEnd *end = (AttemptEnd *)change;
    Attempt attempt = {core, core_claim_by_id(core, end->attempt_id)};
    bool unfinished = store_unfinished(db_of(core, change->run_id), change->run_id, &attempt.row);
    bool current = unfinished && is_current(core, attempt.claim, &attempt.row);
    g_autoptr(Run) run = current ? core_run_to_judge(core, change->run_id) : NULL;
    attempt.run = run;
    if (!run)
        fail(&change->error, ERROR_NOT_FOUND, ENDED);
    else if (end->kind == END_RESULT)
        attempt_report(&attempt, end);
    else if (end->kind == END_DAMAGED)
        attempt_fail(&attempt, end, end->reason, 0);
    else if (end->kind == END_LOST)
        attempt_fail(&attempt, end, end->reason, attempt.row.attempts_left - 1);
    else
        attempt_fail(&attempt, end, end->reason, attempt.row.attempts_left);
}

/* Gives the attempt its line, if the run is being graded. Returns whether it was. */
static bool cut_short(Core *core, const Unfinished *row, const char *reason)
{
    const Claim *claim = core_claim_of_run(core, row->run_id);
    g_autoptr(Run) run = is_current(core, claim, row) ? core_run_to_judge(core, row->run_id) : NULL;
    if (run)
        attempt_record_failure(core, claim, run, reason);
    return run;
}

void run_unstage(Core *core, gint64 run_id, const char *reason)
{
    g_autoptr(StagedRun) staged = store_staged_run(core->db, run_id);
    if (!staged)
        return;
    Unfinished row = {0};
    if (staged->state == STAGED_JUDGED) {
        store_spend_attempt(core->db, run_id, -staged->serial);
    } else if (staged->state == STAGED_QUEUED && store_unfinished(core->db, run_id, &row)) {
        cut_short(core, &row, reason);
        store_spend_attempt(core->db, run_id, row.attempt_base + core->epoch);
        store_delete_unfinished(core->db, run_id);
        change_touch_run(core, run_id, false);
    }
    store_delete_staged_run(core->db, staged);
}

/* A run that is not final keeps its level, so that a rejudge never holds back a fresh submission. */
void run_start_over(Core *core, const Run *run, const Problem *version, const char *by)
{
    run_unstage(core, run->id, REJUDGED);
    Unfinished row = {0};
    Level level = LEVEL_LOW;
    if (store_unfinished(core->db, run->id, &row)) {
        level = MAX(row.level, LEVEL_NORMAL);
        cut_short(core, &row, REJUDGED);
    } else {
        row = run_next_row(core, run->id);
    }
    row.attempts_left = (int)core->settings->max_attempts;
    row.requirements = requirements_of(core, run, version);
    store_update_terms(core->db, run);
    run_enqueue(core, &row, level);
    run_record_rejudge(core, run, by);
    scheduler_forget_attempts(core, run->id);
}

void run_interrupt(Core *core, const Run *run, const char *reason)
{
    Unfinished row = {0};
    if (store_unfinished(core->db, run->id, &row) && !row.staged && cut_short(core, &row, reason))
        run_put_back(core, &row);
}

/* Around the transaction */

static void end_clear(AttemptEnd *end)
{
    g_clear_pointer(&end->conclusion, conclusion_free);
    json_decref(end->judge_error);
    g_clear_error(&end->refusal);
    g_free(end->reason);
    g_free(end->runner);
}

static void release_blobs(Core *core, Conclusion *conclusion)
{
    g_autoptr(GPtrArray) blobs = conclusion_blobs(conclusion);
    for (guint i = 0; i < blobs->len; i++)
        large_blob_release(core, blobs->pdata[i]);
}

/* An ephemeral run's result has been charged to the cache already. */
static bool rewind_end(Core *core, Change *change)
{
    return change->run_id > 0;
}

static void settle(Core *core, Change *change)
{
    AttemptEnd *end = (AttemptEnd *)change;
    Claim *claim = core_claim_by_id(core, end->attempt_id);
    if (claim && !change->stored) {
        claim->blameless |= end->kind == END_RESULT;
        if (claim->lost) {
            claim->deadline = core_now(core) + RETRY_PAUSE;
            core_wake_at(core, claim->deadline);
        }
    }
    if (!change->error) {
        ++*end->count;
        if (end->kind == END_DECLINED &&
            store_unfinished(db_of(core, change->run_id), change->run_id, &(Unfinished){0}))
            scheduler_add_decliner(core, change->run_id, end->runner);
    }
    if (end->conclusion)
        release_blobs(core, end->conclusion);
    end_clear(end);
}

static AttemptEnd *end_new(const Claim *claim, EndKind kind, const char *reason, CoreDone done, void *data)
{
    AttemptEnd *end = g_new(AttemptEnd, 1);
    *end = (AttemptEnd){.change = {apply, settle, done, data, claim->run_id, .rewind = rewind_end},
                        .kind = kind,
                        .attempt_id = claim->attempt_id,
                        .runner = g_strdup(claim->runner->name),
                        .reason = g_strdup(reason)};
    return end;
}

/* A result that failed its check needs no commit, and leaves the claim as it is. */
static void refuse_result(Core *core, AttemptEnd *end)
{
    Claim *claim = core_claim_by_id(core, end->attempt_id);
    if (claim) {
        g_free(claim->refusal);
        claim->refusal = g_strdup(end->refusal->message);
    }
    change_refuse(end->change.done, end->change.data, end->refusal);
    end_clear(end);
    g_free(end);
}

static PausedAttempt *find_paused(Core *core, gint64 attempt_id)
{
    return g_hash_table_lookup(core->attempts->paused, &attempt_id);
}

static void park(Core *core, AttemptEnd *end)
{
    PausedAttempt *paused = find_paused(core, end->attempt_id);
    if (paused)
        g_queue_push_tail(&paused->ends, end);
    else if (end->refusal)
        refuse_result(core, end);
    else
        change_park(core, &end->change);
}

void attempt_pause(Core *core, gint64 attempt_id)
{
    PausedAttempt *paused = find_paused(core, attempt_id);
    if (!paused) {
        paused = g_new0(PausedAttempt, 1);
        paused->attempt_id = attempt_id;
        g_hash_table_insert(core->attempts->paused, &paused->attempt_id, paused);
    }
    paused->pauses++;
}

void attempt_resume(Core *core, gint64 attempt_id)
{
    PausedAttempt *paused = find_paused(core, attempt_id);
    paused->pauses--;
    if (paused->pauses > 0)
        return;
    GQueue ends = paused->ends;
    g_hash_table_remove(core->attempts->paused, &attempt_id);
    while (ends.length)
        park(core, g_queue_pop_head(&ends));
}

static void read_result(void *data)
{
    ResultReading *reading = data;
    AttemptEnd *end = reading->end;
    if (!results_check_size(core_settings(reading->core), reading->text, "The result", &end->refusal))
        return;
    g_autoptr(json_t) details = result_parse(reading->text, &end->refusal);
    if (details && result_verdict(details) == VERDICT_JE)
        end->judge_error = g_steal_pointer(&details);
    else if (details)
        end->conclusion = conclusion_new(reading->run, end->runner, details, reading->artifacts);
}

static void result_is_ready(void *data)
{
    g_autofree ResultReading *reading = data;
    run_free(reading->run);
    g_bytes_unref(reading->text);
    g_hash_table_unref(reading->artifacts);
    attempt_resume(reading->core, reading->end->attempt_id);
}

static void result_is_read(void *data)
{
    ResultReading *reading = data;
    Conclusion *conclusion = reading->end->conclusion;
    if (!conclusion || reading->run->id < 0) {
        result_is_ready(reading);
        return;
    }
    g_autoptr(GPtrArray) blobs = conclusion_blobs(conclusion);
    large_blobs_store(reading->core, (HashedBytes **)blobs->pdata, blobs->len, result_is_ready, reading);
}

/* The run's terms are read now, and are still right at the commit: only a rejudge changes them, and ends the attempt.
 */
void claim_finish(Core *core, Claim *claim, GBytes *details, CoreDone done, void *data)
{
    Run *run = core_run_to_judge(core, claim->run_id);
    if (!run) {
        g_autoptr(GError) error = NULL;
        if (core_check(core, &error))
            fail(&error, ERROR_NOT_FOUND, ENDED);
        change_refuse(done, data, error);
        return;
    }
    ResultReading *reading = g_new(ResultReading, 1);
    *reading = (ResultReading){core, end_new(claim, END_RESULT, NULL, done, data), run, g_bytes_ref(details),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref)};
    gint64 size = (gint64)g_bytes_get_size(details);
    GHashTableIter each;
    void *name = NULL, *bytes = NULL;
    g_hash_table_iter_init(&each, claim->artifacts);
    while (g_hash_table_iter_next(&each, &name, &bytes)) {
        g_hash_table_insert(reading->artifacts, g_strdup(name), g_bytes_ref(bytes));
        size += (gint64)g_bytes_get_size(bytes);
    }
    /* The result takes its turn now, so that a runner who leaves while it is being read does not lose it. */
    attempt_pause(core, claim->attempt_id);
    park(core, reading->end);
    core_offload_if_large(core, size, read_result, result_is_read, reading);
}

void claim_decline(Core *core, Claim *claim, bool hasten, CoreDone done, void *data)
{
    AttemptEnd *end = end_new(claim, END_DECLINED, "The runner gave it back.", done, data);
    end->keeps_place = !hasten || claim->level != LEVEL_NORMAL;
    park(core, end);
}

static void attempt_give_back(Core *core, Claim *claim, const char *reason)
{
    park(core, end_new(claim, END_GIVEN_BACK, reason, NULL, NULL));
}

static void park_loss(Core *core, Claim *claim)
{
    claim->deadline = G_MAXINT64;
    if (core_is_stopping(core))
        attempt_give_back(core, claim, STOPPED);
    else if (claim->blameless)
        attempt_give_back(core, claim, claim->lost);
    else
        park(core, end_new(claim, END_LOST, claim->lost, NULL, NULL));
}

void claim_lose(Core *core, gint64 attempt_id, const char *reason)
{
    Claim *claim = core_claim_by_id(core, attempt_id);
    if (claim && !claim->lost) {
        claim->lost = g_strdup(reason);
        park_loss(core, claim);
    }
}

static void refuse_as_ended(Core *core, Change *change)
{
    fail(&change->error, ERROR_NOT_FOUND, ENDED);
}

/* A result that a pause has kept back is refused, even if this end cannot be stored. */
void attempt_spoil(Core *core, Claim *claim, const GError *cause)
{
    g_free(claim->lost);
    claim->lost = g_strdup(cause->message);
    claim->deadline = G_MAXINT64;
    EndKind kind = error_code(cause) == ERROR_DAMAGED ? END_DAMAGED : END_LOST;
    change_park(core, &end_new(claim, kind, claim->lost, NULL, NULL)->change);
    PausedAttempt *paused = find_paused(core, claim->attempt_id);
    for (GList *link = paused ? paused->ends.head : NULL; link; link = link->next)
        ((AttemptEnd *)link->data)->change.apply = refuse_as_ended;
}

void attempts_expire(Core *core, gint64 now)
{
    g_autoptr(GList) claims = scheduler_claims(core);
    for (GList *link = claims; link; link = link->next) {
        Claim *claim = link->data;
        if (now < claim->deadline)
            core_wake_at(core, claim->deadline);
        else if (claim->lost)
            park_loss(core, claim);
        else
            claim_lose(core, claim->attempt_id, "The runner gave no sign of life before its deadline.");
    }
}

void attempts_give_up(Core *core)
{
    g_autoptr(GList) claims = scheduler_claims(core);
    for (GList *link = claims; link; link = link->next)
        attempt_give_back(core, link->data, STOPPED);
}
