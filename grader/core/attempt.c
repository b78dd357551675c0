/* How an attempt ends: with a result, given back, or lost. Each leaves exactly one line in the ledger. */
#include "grader/base/units.h"
#include "grader/core/internal.h"

#define STOPPED "The grader was stopped."
#define RETRY_PAUSE G_TIME_SPAN_SECOND

typedef enum {
    END_RESULT,
    END_FREE,
    END_LOST,
} EndKind;

typedef struct {
    Change change;
    EndKind kind;
    gint64 attempt_id;
    json_t *details;
    char *reason;
    char *decliner;
    gint64 *tally; /* the count in the core that goes up once this is stored */
} End;

/* An attempt that is still its run's current one. */
typedef struct {
    Core *core;
    const Claim *claim;
    const Run *run;
    Unfinished row;
} Attempt;

static json_t *without(const json_t *names, const json_t *unwanted)
{
    g_autoptr(GHashTable) skip = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(unwanted); i++)
        g_hash_table_add(skip, (void *)json_string_value(json_array_get(unwanted, i)));
    json_t *rest = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!g_hash_table_contains(skip, json_string_value(json_array_get(names, i))))
            json_array_append(rest, json_array_get(names, i));
    return rest;
}

/* `cases` are all that are finished, by this attempt or an earlier one. */
static json_t *attempt_fields(const Attempt *attempt, const Problem *problem, const json_t *cases, bool ok)
{
    const Claim *claim = attempt->claim;
    g_autofree char *started = timestamp_text(claim->started_at), *ended = timestamp_text(g_get_real_time());
    json_t *fields = json_pack(
        "{sI ss ss ss ss sI sI}", "attempt", (json_int_t)claim->attempt, "runner", claim->runner->name, "started_at",
        started, "ended_at", ended, "status", ok ? "ok" : "failed", "cases_total",
        (json_int_t)(problem ? problem->plan.case_count : 0), "cases_done", (json_int_t)json_array_size(cases));
    if (!ok || json_array_size(claim->skipped)) {
        json_object_set(fields, "skipped", claim->skipped);
        json_object_set_new(fields, "done", without(cases, claim->skipped));
    }
    return fields;
}

static void record_success(const Attempt *attempt, const json_t *details)
{
    g_autoptr(Problem) problem = core_problem(attempt->core, attempt->run->version, NULL);
    g_autoptr(json_t) cases = result_case_names(details);
    json_t *fields = attempt_fields(attempt, problem, cases, true);
    json_object_set(fields, "verdict", json_object_get(details, "verdict"));
    json_object_set(fields, "score", json_object_get(details, "score"));
    run_record(attempt->core, attempt->run, "attempt", fields);
}

static void record_failure(const Attempt *attempt, const char *reason)
{
    g_autoptr(Problem) problem = core_problem(attempt->core, attempt->run->version, NULL);
    const json_t *parts = claim_parts(attempt->core, attempt->claim);
    g_autoptr(json_t) cases = json_array();
    const char *failed_case = NULL;
    for (size_t i = 0; problem && i < problem->plan.case_count; i++) {
        const char *name = problem->plan.cases[i].name;
        if (json_object_get(parts, name))
            json_array_append_new(cases, json_text(name, -1));
        else if (!failed_case)
            failed_case = name;
    }
    json_t *fields = attempt_fields(attempt, problem, cases, false);
    json_object_set_new(fields, "reason", json_text(reason, -1));
    json_object_set_new(fields, "failed_case", failed_case ? json_text(failed_case, -1) : json_null());
    run_record(attempt->core, attempt->run, "attempt", fields);
}

static void settle_details(const Attempt *attempt, json_t *details)
{
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    ScoreMode mode = SCORE_MODE_PARTIAL;
    fraction_parse(max_score, attempt->run->max_score);
    score_mode_parse(attempt->run->score_mode, &mode);
    json_object_set_new(details, "judged_by", json_string(attempt->claim->runner->name));
    result_settle(details, max_score, mode);
}

static void conclude(const Attempt *attempt, json_t *details)
{
    run_conclude(attempt->core, attempt->run, attempt->claim->attempt, details, attempt->claim->artifacts);
}

/* `reported` is the runner's own JE, if there is one. */
static void abandon(const Attempt *attempt, const char *reason, json_t *reported)
{
    g_autofree char *text = g_strconcat("The run was abandoned after its last attempt. ", reason, NULL);
    g_autoptr(json_t) details = reported ? json_incref(reported) : result_failure(text);
    json_object_set_new(details, "judge_error", json_text(text, -1));
    settle_details(attempt, details);
    run_record(attempt->core, attempt->run, "abandoned",
               json_pack("{ss si so}", "verdict", "JE", "score", 0, "reason", json_text(reason, -1)));
    conclude(attempt, details);
}

/* Back to the front of the queue with `left` attempts, or abandoned if there are none. */
static void attempt_fail(Attempt *attempt, End *end, const char *reason, int left)
{
    record_failure(attempt, reason);
    attempt->row.attempts_left = left;
    if (left > 0)
        run_enqueue(attempt->core, &attempt->row, LEVEL_HIGH);
    else
        abandon(attempt, reason, end->details);
    end->tally = left > 0 ? &attempt->core->retries : &attempt->core->abandoned;
}

static void attempt_report(Attempt *attempt, End *end)
{
    if (result_verdict(end->details) != VERDICT_JE) {
        settle_details(attempt, end->details);
        record_success(attempt, end->details);
        conclude(attempt, end->details);
        end->tally = &attempt->core->finished;
        return;
    }
    const char *cause = json_string_value(json_object_get(end->details, "judge_error"));
    g_autofree char *reason =
        g_strdup_printf("The runner reported JE%s%.1000s", cause ? ": " : ".", cause ? cause : "");
    attempt_fail(attempt, end, reason, MIN(attempt->row.attempts_left - 1, 1));
    Leftovers *leftovers = leftovers_of(attempt->core, attempt->run->id, false);
    if (leftovers)
        json_object_clear(leftovers->parts);
}

/* The fence: the stored row says which attempt is current, and only that one may end. */
static bool is_current(Core *core, const Claim *claim, const Unfinished *row)
{
    return claim && claim->attempt == row->attempt_base + core->epoch;
}

static void apply(Core *core, Change *change)
{
    End *end = (End *)change;
    Attempt attempt = {core, core_claim_by_id(core, end->attempt_id)};
    bool current = store_unfinished(db_of(core, change->run_id), change->run_id, &attempt.row) &&
                   is_current(core, attempt.claim, &attempt.row);
    g_autoptr(Run) run = current ? core_run(core, change->run_id) : NULL;
    attempt.run = run;
    if (!run)
        fail(&change->error, ERROR_NOT_FOUND, "That attempt has already ended.");
    else if (end->kind == END_RESULT)
        attempt_report(&attempt, end);
    else
        attempt_fail(&attempt, end, end->reason, attempt.row.attempts_left - (end->kind == END_LOST));
}

static void settle(Core *core, Change *change)
{
    End *end = (End *)change;
    Claim *claim = core_claim_by_id(core, end->attempt_id);
    if (claim && !change->stored) {
        claim->blameless |= end->kind == END_RESULT;
        if (claim->lost)
            core_wake_at(core, claim->deadline = core->clock() + RETRY_PAUSE);
    }
    if (!change->error) {
        ++*end->tally;
        if (end->decliner && !core_is_final(core, change->run_id))
            g_hash_table_add(leftovers_of(core, change->run_id, true)->decliners, g_steal_pointer(&end->decliner));
    }
    json_decref(end->details);
    g_free(end->reason);
    g_free(end->decliner);
}

static End *park(Core *core, const Claim *claim, EndKind kind, const char *reason, CoreDone done, void *data)
{
    End *end = g_new(End, 1);
    *end = (End){{apply, settle, done, data, claim->run_id}, kind, claim->attempt_id, .reason = g_strdup(reason)};
    change_park(core, &end->change);
    return end;
}

void claim_finish(Core *core, Claim *claim, GBytes *details, CoreDone done, void *data)
{
    GError *cause = NULL;
    json_t *result = core_check_results(core, details, "The result", &cause) ? result_parse(details, &cause) : NULL;
    if (result) {
        park(core, claim, END_RESULT, NULL, done, data)->details = result;
        return;
    }
    g_autoptr(GError) error = NULL;
    claim_refuse(claim, cause, &error);
    change_refuse(done, data, error);
}

void claim_give_back(Core *core, Claim *claim, bool declined, CoreDone done, void *data)
{
    End *end = park(core, claim, END_FREE, "The runner gave it back.", done, data);
    end->decliner = declined ? g_strdup(claim->runner->name) : NULL;
}

static void park_loss(Core *core, Claim *claim)
{
    claim->deadline = G_MAXINT64;
    park(core, claim, claim->blameless || core->stopping ? END_FREE : END_LOST, core->stopping ? STOPPED : claim->lost,
         NULL, NULL);
}

void claim_lose(Core *core, gint64 attempt_id, const char *reason)
{
    Claim *claim = core_claim_by_id(core, attempt_id);
    if (claim && !claim->lost) {
        claim->lost = g_strdup(reason);
        park_loss(core, claim);
    }
}

void attempts_expire(Core *core, gint64 now)
{
    GHashTableIter each;
    void *found = NULL;
    for (g_hash_table_iter_init(&each, core->claims_by_id); g_hash_table_iter_next(&each, NULL, &found);) {
        Claim *claim = found;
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
    GHashTableIter each;
    void *claim = NULL;
    for (g_hash_table_iter_init(&each, core->claims_by_id); g_hash_table_iter_next(&each, NULL, &claim);)
        park(core, claim, END_FREE, STOPPED, NULL, NULL);
}

void attempt_supersede(Core *core, const Run *run, const Unfinished *row)
{
    const Claim *claim = core_claim_of_run(core, run->id);
    g_autoptr(Run) before = is_current(core, claim, row) ? core_run(core, run->id) : NULL;
    if (before)
        record_failure(&(Attempt){core, claim, before}, "The run was rejudged.");
}
