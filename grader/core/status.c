/* The status object, and the state of one run. */
#include "grader/core/status.h"

#include "grader/base/units.h"
#include "grader/core/board.h"
#include "grader/core/change.h"
#include "grader/core/contests.h"
#include "grader/core/lookup.h"
#include "grader/core/requirements.h"
#include "grader/core/runners.h"
#include "grader/core/runs.h"
#include "grader/core/scheduler.h"
#include "grader/core/submit.h"
#include "grader/store/rulings.h"

StatusBoard *status_board_new(gint64 started_at)
{
    StatusBoard *board = g_new(StatusBoard, 1);
    *board = (StatusBoard){started_at, g_ptr_array_new()};
    return board;
}

void status_board_free(StatusBoard *board)
{
    g_ptr_array_unref(board->reporters);
    g_free(board);
}

void core_add_reporter(Core *core, const Reporter *reporter)
{
    g_ptr_array_add(core->status->reporters, (void *)reporter);
}

void core_remove_reporter(Core *core, const Reporter *reporter)
{
    g_ptr_array_remove(core->status->reporters, (void *)reporter);
}

static void add_claims(Core *core, const Runner *runner, json_t *running)
{
    for (GList *link = runner->claims.head; link; link = link->next) {
        const Claim *claim = link->data;
        g_autoptr(Run) run = core_run(core, claim->run_id);
        g_autofree char *started = timestamp_text(claim->started_at);
        json_t *entry = json_pack("{ss sI ss so ss sI}", "name", runner->name, "id", (json_int_t)MAX(claim->run_id, 0),
                                  "claim", claim->name, "run_name", json_text(run ? run->name : "", -1), "started_at",
                                  started, "cases_done", (json_int_t)json_object_size(claim_parts(core, claim)));
        if (run && *run->owner)
            json_object_set_new(entry, "owner", json_text(run->owner, -1));
        json_array_append_new(running, entry);
    }
}

static json_t *levels(Core *core)
{
    json_t *lengths = json_object();
    for (Level level = 0; level < LEVEL_COUNT; level++)
        json_object_set_new(lengths, LEVEL_NAMES[level], json_integer(scheduler_queue(core)->lengths[level]));
    return lengths;
}

/* Waiting runs that no registered runner can take, by what they lack. */
static json_t *without_runner(Core *core)
{
    json_t *counts = json_object();
    const GPtrArray *lanes = scheduler_queue(core)->lanes;
    for (guint i = 0; i < lanes->len; i++) {
        const Lane *lane = lanes->pdata[i];
        const char *word = NULL;
        if (!lane_length(lane) || runners_shortage(core, lane, &word) == SHORTAGE_NONE)
            continue;
        json_int_t others = json_integer_value(json_object_get(counts, requirement_name(word)));
        json_object_set_new(counts, requirement_name(word), json_integer(others + lane_length(lane)));
    }
    return counts;
}

static char *lack_text(const Lane *lane, const char *word)
{
    if (g_str_equal(word, REQUIRES_OMEGAUP))
        return g_strdup_printf("waiting: no runner of omegaUp's own has %s", lane->requirements[0]);
    if (*word == FEATURE_MARK)
        return g_strdup_printf("waiting: no runner has the feature %s", requirement_name(word));
    if (g_str_equal(word, lane->requirements[0]))
        return g_strdup_printf("waiting: no runner has the language %s", word);
    return g_strdup_printf("waiting: no runner has the language %s, which the problem's validator is in", word);
}

static char *combination_text(const Lane *lane)
{
    GString *text = g_string_new("waiting: no runner has all of");
    for (char **word = lane->requirements; *word; word++)
        g_string_append_printf(text, "%s %s", word == lane->requirements ? "" : ",", requirement_name(*word));
    return g_string_free(text, FALSE);
}

char *core_run_state(Core *core, gint64 id)
{
    g_autoptr(Ruling) ignored = store_ruling(core->db, id, RULING_IGNORED);
    if (ignored)
        return g_strdup("ignored");
    if (core_is_final(core, id))
        return g_strdup("final");
    const WaitingRun *waiting = queue_find(scheduler_queue(core), id);
    if (!waiting)
        return g_strdup(core_claim_of_run(core, id) ? "running" : "final");
    const char *word = NULL;
    switch (runners_shortage(core, waiting->lane, &word)) {
    case SHORTAGE_NONE:
        return g_strdup("waiting");
    case SHORTAGE_DECLINED:
        return g_strdup("waiting: every runner that could take it gave it back");
    case SHORTAGE_REQUIREMENT:
        return lack_text(waiting->lane, word);
    default:
        return combination_text(waiting->lane);
    }
}

static json_t *verdicts(Core *core)
{
    json_t *totals = json_object();
    for (Verdict verdict = VERDICT_OK; verdict-- > 0;)
        json_object_set_new(totals, verdict_name(verdict), json_integer(verdict_total(core, verdict)));
    return totals;
}

static void set_time(json_t *object, const char *key, gint64 time)
{
    g_autofree char *text = time == CONTEST_NEVER ? NULL : timestamp_text(time);
    json_object_set_new(object, key, text ? json_string(text) : json_null());
}

static json_t *contests(Core *core)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) all = core_contests(core);
    for (guint i = 0; i < all->len; i++) {
        const HostedContest *hosted = all->pdata[i];
        const char *state = contest_state_name(contest_state(hosted->clock, contests_now(core)));
        json_t *entry =
            json_pack("{ss ss sI}", "id", hosted->id, "state", state, "runs", (json_int_t)hosted->runs->len);
        set_time(entry, "start", hosted->clock->start);
        set_time(entry, "end", hosted->clock->end);
        json_array_append_new(list, entry);
    }
    return list;
}

char *store_trouble(Core *core)
{
    const GError *fault = changes_fault(core);
    if (fault)
        return g_strdup(fault->message);
    g_autoptr(GError) full = NULL;
    return core_has_room(core, &full) ? NULL : g_strdup(full->message);
}

gint64 core_ledger_seq(Core *core)
{
    return ledger_seq(core->ledger);
}

json_t *core_status(Core *core)
{
    g_autoptr(GPtrArray) runners = core_runners(core);
    json_t *running = json_array(), *names = json_array();
    json_int_t idle = 0;
    bool embedded = false;
    for (guint i = 0; i < runners->len; i++) {
        const Runner *runner = runners->pdata[i];
        add_claims(core, runner, running);
        json_array_append_new(names, json_string(runner->name));
        idle += core_runner_waits(core, runner);
        embedded |= runner->embedded;
    }
    g_autofree char *started = timestamp_text(core->status->started_at), *trouble = store_trouble(core);
    json_t *status =
        json_pack("{ss si sb s{so sI sI so so so} sI so s{sI sI} so ss ss}", "status", "ok", "broadcaster_sockets", 0,
                  "embedded_runner", embedded, "queue", "running", running, "run_queue_length",
                  (json_int_t)queue_length(scheduler_queue(core)), "runner_queue_length", idle, "runners", names,
                  "levels", levels(core), "no_runner", without_runner(core), "runs",
                  (json_int_t)store_run_count(core->db), "verdicts", verdicts(core), "ledger", "seq",
                  (json_int_t)ledger_seq(core->ledger), "size", (json_int_t)ledger_size(core->ledger), "store_error",
                  trouble ? json_text(trouble, -1) : json_null(), "started_at", started, "version", GRADEFS_VERSION);
    json_object_set_new(status, "contests", contests(core));
    for (guint i = 0; i < core->status->reporters->len; i++) {
        const Reporter *reporter = core->status->reporters->pdata[i];
        if (reporter->status)
            reporter->status(status, reporter->data);
    }
    return status;
}
