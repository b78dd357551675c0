/* The status object. */
#include "grader/core/status.h"

#include "grader/base/units.h"
#include "grader/core/internal.h"

void core_add_reporter(Core *core, const Reporter *reporter)
{
    g_ptr_array_add(core->reporters, (void *)reporter);
}

void core_remove_reporter(Core *core, const Reporter *reporter)
{
    g_ptr_array_remove(core->reporters, (void *)reporter);
}

static void add_claims(Core *core, const Runner *runner, json_t *running)
{
    for (GList *link = runner->claims.head; link; link = link->next) {
        const Claim *claim = link->data;
        g_autoptr(Run) run = core_run(core, claim->run_id);
        g_autofree char *started = timestamp_text(claim->started_at);
        json_array_append_new(running, json_pack("{ss sI ss so ss sI}", "name", runner->name, "id",
                                                 (json_int_t)MAX(claim->run_id, 0), "claim", claim->name, "run_name",
                                                 json_text(run ? run->name : "", -1), "started_at", started,
                                                 "cases_done", (json_int_t)json_object_size(claim_parts(core, claim))));
    }
}

static json_t *levels(Core *core)
{
    json_t *lengths = json_object();
    for (Level level = 0; level < LEVEL_COUNT; level++)
        json_object_set_new(lengths, LEVEL_NAMES[level], json_integer(core->queue.lengths[level]));
    return lengths;
}

static void count_in(json_t *counts, const Lane *lane, gint64 runs)
{
    json_int_t others = json_integer_value(json_object_get(counts, lane->language));
    json_object_set_new(counts, lane->language, json_integer(others + runs));
}

/* Waiting runs that no registered runner can take, by language. */
static json_t *without_runner(Core *core)
{
    json_t *counts = json_object();
    for (guint i = 0; i < core->queue.lanes->len; i++) {
        const Lane *lane = core->queue.lanes->pdata[i];
        if (lane_length(lane) && !lane_is_served(core, lane, NULL))
            count_in(counts, lane, lane_length(lane));
    }
    GHashTableIter each;
    void *leftovers = NULL;
    for (g_hash_table_iter_init(&each, core->leftovers); g_hash_table_iter_next(&each, NULL, &leftovers);) {
        const Waiting *waiting = queue_find(&core->queue, ((Leftovers *)leftovers)->run_id);
        if (waiting && !lane_is_served(core, waiting->lane, leftovers) && lane_is_served(core, waiting->lane, NULL))
            count_in(counts, waiting->lane, 1);
    }
    return counts;
}

gint64 verdict_total(Core *core, Verdict verdict)
{
    g_autofree char *counter = g_strconcat(VERDICT_COUNTER, verdict_name(verdict), NULL);
    return store_counter(core->db, counter);
}

static json_t *verdicts(Core *core)
{
    json_t *totals = json_object();
    for (Verdict verdict = VERDICT_OK; verdict-- > 0;)
        json_object_set_new(totals, verdict_name(verdict), json_integer(verdict_total(core, verdict)));
    return totals;
}

char *store_trouble(Core *core)
{
    g_autoptr(GError) full = NULL;
    if (core->faults[FAULT_SYNC])
        ledger_sync_now(core);
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        if (core->faults[fault])
            return g_strdup(core->faults[fault]->message);
    return core_has_room(core, &full) ? NULL : g_strdup(full->message);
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
        idle += runner->waiting;
        embedded |= runner->embedded;
    }
    g_autofree char *started = timestamp_text(core->started_at), *trouble = store_trouble(core);
    json_t *status =
        json_pack("{ss si sb s{so sI sI so so so} sI so s{sI sI} so ss ss}", "status", "ok", "broadcaster_sockets", 0,
                  "embedded_runner", embedded, "queue", "running", running, "run_queue_length",
                  (json_int_t)queue_length(&core->queue), "runner_queue_length", idle, "runners", names, "levels",
                  levels(core), "no_runner", without_runner(core), "runs", (json_int_t)store_run_count(core->db),
                  "verdicts", verdicts(core), "ledger", "seq", (json_int_t)ledger_seq(core->ledger), "size",
                  (json_int_t)ledger_size(core->ledger), "store_error", trouble ? json_text(trouble, -1) : json_null(),
                  "started_at", started, "version", GRADEFS_VERSION);
    for (guint i = 0; i < core->reporters->len; i++) {
        const Reporter *reporter = core->reporters->pdata[i];
        if (reporter->status)
            reporter->status(status, reporter->data);
    }
    return status;
}
