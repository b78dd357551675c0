/* What the ledger says of an attempt: who made it, when, and which cases it finished. */
#include "grader/core/attempt_line.h"

#include "grader/base/units.h"
#include "grader/core/lookup.h"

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
static json_t *common_fields(Core *core, const Claim *claim, const Problem *problem, const json_t *cases, bool ok)
{
    g_autofree char *started = timestamp_text(claim->started_at), *ended = timestamp_text(core_wall_time(core));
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

void attempt_record_success(Core *core, const Claim *claim, const Run *run, const Conclusion *conclusion)
{
    g_autoptr(Problem) problem = core_problem(core, run->version, NULL);
    json_t *fields = common_fields(core, claim, problem, conclusion->case_names, true);
    json_object_set_new(fields, "verdict", json_string(conclusion->result->verdict));
    json_object_set(fields, "score", conclusion->score);
    run_record(core, run, "attempt", fields);
}

void attempt_record_failure(Core *core, const Claim *claim, const Run *run, const char *reason)
{
    g_autoptr(Problem) problem = core_problem(core, run->version, NULL);
    const json_t *parts = claim_parts(core, claim);
    g_autoptr(json_t) cases = json_array();
    const char *failed_case = NULL;
    for (size_t i = 0; problem && i < problem->plan.case_count; i++) {
        const char *name = problem->plan.cases[i].name;
        if (json_object_get(parts, name))
            json_array_append_new(cases, json_text(name, -1));
        else if (!failed_case)
            failed_case = name;
    }
    json_t *fields = common_fields(core, claim, problem, cases, false);
    json_object_set_new(fields, "reason", json_text(reason, -1));
    json_object_set_new(fields, "failed_case", failed_case ? json_text(failed_case, -1) : json_null());
    run_record(core, run, "attempt", fields);
}
