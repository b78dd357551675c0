/* What a claim gathers while it lasts: checkpoints and artifacts. Nothing here is stored. */
#include "grader/core/claim.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/core/conclusion.h"
#include "grader/core/lookup.h"
#include "grader/core/scheduler.h"

json_t *claim_job(Core *core, const Claim *claim)
{
    g_autoptr(Run) run = core_run(core, claim->run_id);
    json_t *job = run ? run_job(run) : json_object();
    json_object_set_new(job, "attempt", json_integer(claim->attempt));
    json_object_set_new(job, "attempt_id", json_integer(claim->attempt_id));
    return job;
}

/* Notes `cause` for the runner to read, and passes it on. */
static bool refuse(Claim *claim, GError *cause, GError **error)
{
    g_free(claim->refusal);
    claim->refusal = g_strdup(cause->message);
    g_propagate_error(error, cause);
    return false;
}

static bool check_case(Core *core, const Claim *claim, const char *case_name, GError **error)
{
    g_autoptr(Run) run = core_run(core, claim->run_id);
    g_autoptr(Problem) problem = core_problem(core, run ? run->version : NULL, error);
    if (!problem)
        return false;
    /* Cases mostly finish in order, so the search starts where the parts end. */
    const Plan *plan = &problem->plan;
    size_t start = json_object_size(claim_parts(core, claim));
    for (size_t i = 0; i < plan->case_count; i++)
        if (g_str_equal(plan->cases[(start + i) % plan->case_count].name, case_name))
            return true;
    g_autofree char *shown = text_quote(case_name);
    return fail(error, ERROR_INVALID, "The part is not valid: the problem has no case \"%s\".", shown);
}

static bool add_part(Core *core, const Claim *claim, const char *case_name, const json_t *sent, GError **error)
{
    if (!json_is_object(sent))
        return fail(error, ERROR_INVALID, "The part must be a JSON object: {...}.");
    if (!check_case(core, claim, case_name, error))
        return false;
    json_t *part = result_check_part(sent, case_name, error);
    if (!part)
        return false;
    scheduler_add_part(core, claim->run_id, case_name, part);
    return true;
}

bool claim_checkpoint(Core *core, Claim *claim, const char *case_name, GBytes *part, GError **error)
{
    claim_renew(core, claim);
    GError *cause = NULL;
    if (!check_case(core, claim, case_name, &cause) || !results_check_size(core->settings, part, "The part", &cause))
        return refuse(claim, cause, error);
    json_t *checked = result_parse_part(part, case_name, &cause);
    if (!checked)
        return refuse(claim, cause, error);
    scheduler_add_part(core, claim->run_id, case_name, checked);
    return true;
}

bool claim_checkpoints(Core *core, Claim *claim, GBytes *parts, GError **error)
{
    claim_renew(core, claim);
    if (!results_check_size(core->settings, parts, "The request", error))
        return false;
    g_autoptr(json_t) sent = json_parse_bytes(parts, "The request", error);
    if (!sent)
        return false;
    for (void *at = json_object_iter(sent); at; at = json_object_iter_next(sent, at)) {
        GError *cause = NULL;
        if (!add_part(core, claim, json_object_iter_key(at), json_object_iter_value(at), &cause))
            return refuse(claim, cause, error);
    }
    return true;
}

bool claim_attach(Core *core, Claim *claim, const char *name, GBytes *data, GError **error)
{
    claim_renew(core, claim);
    if (!g_str_equal(name, "logs.txt") && !g_str_equal(name, "files.zip"))
        return fail(error, ERROR_INVALID, "Only logs.txt and files.zip are kept with a result.");
    if ((gint64)g_bytes_get_size(data) > core->settings->max_results) {
        g_autofree char *limit = size_text(core->settings->max_results);
        return fail(error, ERROR_TOO_BIG, "%s is larger than %s (max_results).", name, limit);
    }
    g_hash_table_insert(claim->artifacts, g_strdup(name), g_bytes_ref(data));
    return true;
}
