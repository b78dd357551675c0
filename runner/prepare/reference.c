/* Running the reference solution on the cases, and saying which it fails. */
#include "runner/prepare/reference.h"

#include "grader/base/error.h"
#include "runner/prepare/solution_job.h"

/* Unit tests were tried on it when they were listed. Returns false if there is nothing else. */
static bool leave_out_unit_tests(Problem *problem)
{
    g_autofree bool *kept = g_new(bool, problem->plan.case_count);
    size_t count = 0;
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        kept[i] = !problem->setups || !problem->setups[i].suite;
        count += kept[i];
    }
    if (count > 0 && count < problem->plan.case_count)
        problem_narrow(problem, kept);
    return count > 0;
}

static json_t *judge_reference(const Package *package, const Languages *languages, Problem *problem, GError **error)
{
    g_auto(Fraction) points;
    mpq_init(points);
    problem_points(problem, points);
    g_auto(Job) job = {.problem = problem, .max_score = points};
    job.language = package->reference_language ?: package_solution_language(package, package->reference);
    if (job.language && !languages_find(languages, job.language, error))
        return NULL;
    if (!solution_job_read(&job, package, package->reference, error))
        return NULL;
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return NULL;
    g_clear_pointer(&problem->languages, g_strfreev); /* they bind the students, not the teacher */
    g_auto(Outcome) outcome = judge_run(judge, &job);
    const char *fault = json_string_value(json_object_get(outcome.result, "judge_error"));
    if (fault) {
        fail(error, ERROR_FAILED, "%s", fault);
        return NULL;
    }
    return json_incref(outcome.result);
}

static void warn_of_failures(const Package *package, const json_t *result)
{
    if (result_verdict(result) == VERDICT_CE) {
        package_warn(package, "%s does not compile, so the cases are not checked. See `gradefs verify`.",
                     package->reference);
        return;
    }
    g_autoptr(GPtrArray) cases = result_cases(result);
    g_autoptr(GPtrArray) failed = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < cases->len; i++) {
        Verdict verdict = result_verdict(cases->pdata[i]);
        const char *name = json_string_value(json_object_get(cases->pdata[i], "name"));
        if (verdict != VERDICT_AC)
            g_ptr_array_add(failed, g_strdup_printf("%s (%s)", name, verdict_name(verdict)));
    }
    if (failed->len == 0)
        return;
    g_autofree char *names = package_name_some(failed);
    package_warn(package, "%s fails %s, so a right program may fail too. See `gradefs verify`.", package->reference,
                 names);
}

bool reference_check(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    if (!leave_out_unit_tests(problem))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) result = judge_reference(package, languages, problem, &cause);
    if (result)
        warn_of_failures(package, result);
    else
        package_warn(package, "%s could not be run, so the cases are not checked. %s", package->reference,
                     cause->message);
    return true;
}
