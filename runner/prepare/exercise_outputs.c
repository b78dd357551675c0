/* Running an exercise's solution on the cases that lack an expected output, and staging what it prints. */
#include "runner/prepare/exercise_outputs.h"

#include "grader/base/error.h"
#include "grader/problem/unpack.h"
#include "runner/prepare/solution_job.h"

/* The solution only has to finish: whether it is fast enough is for `verify` to say. */
#define GENERATING_SLACK 10

static void output_free(void *bytes)
{
    if (bytes)
        g_bytes_unref(bytes);
}

static bool check_result(const json_t *result, GError **error)
{
    const char *fault = json_string_value(json_object_get(result, "judge_error"));
    if (fault)
        return fail(error, ERROR_FAILED, "%s", fault);
    const char *messages = json_string_value(json_object_get(result, "compile_error"));
    if (messages)
        return fail(error, ERROR_INVALID, "It does not compile:\n%s", messages);
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        const json_t *one = cases->pdata[i];
        g_auto(CaseOutcome) outcome;
        case_outcome_init(&outcome);
        case_outcome_from_json(&outcome, one);
        if (outcome.verdict == VERDICT_AC)
            continue;
        g_autofree char *failure = command_failure_text(&outcome.meta);
        return fail(error, ERROR_INVALID, "On %s it %s.%s%s", json_string_value(json_object_get(one, "name")), failure,
                    outcome.errors ? "\n" : "", outcome.errors ?: "");
    }
    return true;
}

bool exercise_run_job(const Package *package, const Languages *languages, const Job *job, GError **error)
{
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    g_clear_pointer(&job->problem->languages, g_strfreev); /* they bind the students, not the teacher */
    g_auto(Outcome) outcome = judge_run(judge, job);
    return check_result(outcome.result, error);
}

bool exercise_run_solution(const Package *package, const char *name, const Languages *languages, Job job,
                           GError **error)
{
    g_auto(Job) whole = job;
    whole.language = package_solution_language(package, name);
    if (whole.language && !languages_find(languages, whole.language, error))
        return false;
    if (!solution_job_read(&whole, package, name, error))
        return false;
    return exercise_run_job(package, languages, &whole, error);
}

static bool stage_output(const Package *package, const Stage *stage, const Case *item, GBytes *printed, GError **error)
{
    if (g_bytes_get_size(printed) == 0 && !item->setup.expect)
        package_warn(package, "%s prints nothing on %s, so a program that does nothing passes it. Check the case.",
                     package->reference, item->name);
    g_autoptr(GBytes) content = normalise(g_bytes_ref(printed), package->normalisation);
    g_autofree char *name = g_strconcat("cases/", item->name, ".out", NULL);
    if (!stage_write(stage, name, content, error))
        return false;
    if (exercise_visibility(item->name) == VISIBILITY_HIDDEN)
        return true;
    g_autofree char *handout = g_strconcat(EXERCISE_HANDOUT "/visible/", strchr(item->name, '.') + 1, ".out", NULL);
    return stage_write(stage, handout, content, error);
}

bool exercise_make_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    problem->limits.time *= GENERATING_SLACK;

    const GPtrArray *cases = package->manifest->cases;
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, output_free);
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (!item->output && !item->setup.suite && !item->setup.ignores_output)
            g_hash_table_insert(outputs, item->name, NULL);
    }
    if (g_hash_table_size(outputs) == 0)
        return true;
    Job job = {.problem = problem, .max_score = problem->exercise->points, .outputs_to_make = outputs};
    if (!exercise_run_solution(package, package->reference, languages, job, error))
        return false;

    gint64 total = 0;
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        GBytes *printed = g_hash_table_lookup(outputs, item->name);
        if (!printed)
            continue;
        total += (gint64)g_bytes_get_size(printed);
        if (total > package->settings->max_package)
            return unpack_fail_too_big(package->settings, error);
        if (!stage_output(package, stage, item, printed, error))
            return false;
    }
    return true;
}
