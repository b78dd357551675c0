/* Running and scoring each case in turn, within the overall limits. */
#include "runner/judge/cases.h"

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/judge/capture.h"
#include "runner/judge/case_run.h"
#include "runner/judge/exercise_case.h"
#include "runner/judge/graders.h"
#include "runner/judge/interactive.h"
#include "runner/judge/lookahead.h"
#include "runner/judge/manager.h"
#include "runner/judge/passes.h"
#include "runner/judge/unit_case.h"

/* Puts the output file that the problem names in the place of what the program printed. */
static bool take_output_file(const JobGrading *grading, CaseOutcome *outcome, GError **error)
{
    const Problem *problem = grading->job->problem;
    g_autoptr(GBytes) written = sandbox_read(grading->judge->sandbox, problem->output_file, problem->limits.output + 1);
    if (!written) {
        outcome->verdict = VERDICT_WA;
        outcome->message = g_strdup_printf("The program did not write the file %s.", problem->output_file);
        return true;
    }
    outcome->meta.output_size = MIN((gint64)g_bytes_get_size(written), problem->limits.output);
    if ((gint64)g_bytes_get_size(written) > problem->limits.output)
        outcome->verdict = outcome->meta.verdict = VERDICT_OLE;
    return capture_set(grading->judge->capture, written, error);
}

static bool run_alone(JobGrading *grading, const Trial *trial, SandboxReport *report, CaseOutcome *outcome,
                      GError **error)
{
    g_auto(Fd) input = trial_open(trial, ".in", error);
    if (input < 0)
        return false;
    g_auto(CaseRun) prepared = {0};
    if (!case_run_prepare(&prepared, grading->program, trial, error))
        return false;
    SandboxRun run = prepared.run;
    const Problem *problem = trial->problem;
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(SandboxFile));
    g_array_append_vals(files, run.files, run.file_count);
    if (problem->input_file)
        g_array_append_val(files, ((SandboxFile){problem->input_file, {.fd = input}}));
    else
        run.input.fd = input;
    run.files = (const SandboxFile *)files->data;
    run.file_count = files->len;
    if (problem->output_file)
        run.limits.file_size = run.limits.scratch = MAX(run.limits.scratch, problem->limits.output + 1);
    run.output_fd = grading->judge->capture;
    if (!sandbox_run(grading->judge->sandbox, &run, report, error))
        return false;
    outcome->meta = program_meta(grading->program, report);
    outcome->verdict = outcome->meta.verdict;
    if (outcome->verdict == VERDICT_OK && problem->output_file)
        return take_output_file(grading, outcome, error);
    return true;
}

/* Leaves the verdict OK if there is an output still to be scored. */
static bool run_program(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    Judge *judge = grading->judge;
    g_auto(SandboxReport) report = {0};
    if (!capture_empty(judge->capture, error))
        return false;
    bool ran = false;
    if (trial->problem->validator.kind == VALIDATOR_CMS_MANAGER)
        ran = manager_run(grading, trial, &report, outcome, error);
    else if (validator_is_interactive(trial->problem->validator.kind))
        ran = checker_interact(judge->checker, trial, judge->sandbox, grading->program, judge->capture, &report,
                               outcome, error);
    else
        ran = run_alone(grading, trial, &report, outcome, error);
    if (!ran)
        return false;
    if (outcome->verdict == VERDICT_RTE)
        outcome->errors = errors_to_show(report.errors);
    artifacts_add_run(grading->artifacts, "", trial->problem->plan.cases[trial->index].name, judge->capture,
                      report.errors, &outcome->meta);
    return true;
}

/* The same for an output-only submission. */
static bool take_output(JobGrading *grading, const char *name, CaseOutcome *outcome, GError **error)
{
    void *output = NULL;
    if (!g_hash_table_lookup_extended(grading->outputs, name, NULL, &output)) {
        outcome->verdict = outcome->meta.verdict = VERDICT_RTE;
        outcome->errors = g_strdup_printf("The submission is not a zip that holds %s.out.", name);
        return true;
    }
    if (!output) { /* it was too large to unpack */
        outcome->verdict = outcome->meta.verdict = VERDICT_OLE;
        return true;
    }
    outcome->verdict = outcome->meta.verdict = VERDICT_OK;
    outcome->meta.output_size = (gint64)g_bytes_get_size(output);
    if (!capture_set(grading->judge->capture, output, error))
        return false;
    artifacts_add_run(grading->artifacts, "", name, grading->judge->capture, NULL, &outcome->meta);
    return true;
}

/* The verdict of a case that is not run because the earlier ones passed an overall limit; otherwise OK.
 * The limit on output is omegaUp's: the right answers to an ICPC problem may add up to more. */
static Verdict overall_verdict(const JobGrading *grading)
{
    const Problem *problem = grading->job->problem;
    gint64 most = grading->job->limits.overall_wall_time;
    if (most > 0 && grading->wall_time > most)
        return VERDICT_TLE;
    bool flooded = grading->output_size > grading->judge->settings->max_total_output && !grading->job->outputs_to_make;
    return flooded && !validator_is_addition(problem->validator.kind) ? VERDICT_OLE : VERDICT_OK;
}

/* Each case of an exercise scores by itself, so no overall limit applies. */
static bool judge_exercise_case(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    if (grading->program) {
        if (!exercise_case_run(grading, trial, outcome, error))
            return false;
        return exercise_case_score(grading, trial, outcome, error);
    }
    if (!take_output(grading, trial_case(trial)->name, outcome, error))
        return false;
    return outcome->verdict != VERDICT_OK || exercise_case_score(grading, trial, outcome, error);
}

static bool keep_output(const JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    GBytes *output = capture_get(grading->judge->capture, error);
    if (!output)
        return false;
    g_hash_table_insert(grading->job->outputs_to_make, trial_case(trial)->name, output);
    outcome->verdict = VERDICT_AC;
    mpq_set_ui(outcome->score, 1, 1);
    return true;
}

/* A CaseRunner. */
static bool run_case(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    if (trial->problem->exercise)
        return judge_exercise_case(grading, trial, outcome, error);
    if (trial->problem->validator.passes > 0 && !trial->pass)
        return passes_run(grading, trial, run_case, outcome, error);
    bool done = false;
    if (grading->interactive)
        done = interactive_run(grading, trial, outcome, error);
    else if (grading->program)
        done = run_program(grading, trial, outcome, error);
    else
        done = take_output(grading, trial_case(trial)->name, outcome, error);
    if (!done)
        return false;
    if (outcome->verdict != VERDICT_OK)
        return true;
    if (grading->job->outputs_to_make)
        return keep_output(grading, trial, outcome, error);
    return checker_score(grading->judge->checker, trial, grading->judge->capture, outcome, error);
}

/* Gives a case the outcome of an identical one that has run, if there is one. */
static bool copy_twin(const JobGrading *grading, size_t index, CaseOutcome *outcome)
{
    const PlanCase *cases = grading->job->problem->plan.cases;
    while (grading->program && cases[index].twin_distance > 0) {
        index -= cases[index].twin_distance;
        const CaseOutcome *twin = tally_outcome(grading->tally, index);
        if (!twin || twin->skipped)
            continue;
        g_autoptr(json_t) part = tally_part(grading->tally, index);
        case_outcome_from_json(outcome, part);
        return true;
    }
    return false;
}

static bool judge_case(JobGrading *grading, Lookahead *ahead, size_t index, CaseOutcome *outcome, GError **error)
{
    const Job *job = grading->job;
    Trial trial = {job->problem,         index, job->language, grading->artifacts, grading_pulse(grading),
                   .source = job->source};
    if (job->outputs_to_make && !g_hash_table_contains(job->outputs_to_make, trial_case(&trial)->name)) {
        outcome->verdict = VERDICT_AC;
        outcome->skipped = true;
        return true;
    }
    if (job->problem->exercise && job->problem->setups[index].suite)
        return unit_case_judge(grading, &trial, outcome, error);
    Verdict overall = job->problem->exercise ? VERDICT_OK : overall_verdict(grading);
    if (overall != VERDICT_OK) {
        outcome->verdict = outcome->meta.verdict = overall;
        outcome->skipped = true;
        outcome->message =
            g_strdup_printf("The earlier cases together passed %s.",
                            outcome->verdict == VERDICT_TLE ? "OverallWallTimeLimit" : "max_total_output");
        return true;
    }
    if (copy_twin(grading, index, outcome))
        return true;
    if (!lookahead_take(ahead, &trial, outcome, error))
        return false;
    exercise_case_ration(grading, outcome);
    return true;
}

static bool add_case(JobGrading *grading, Lookahead *ahead, size_t index, GError **error)
{
    const char *name = grading->job->problem->plan.cases[index].name;
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    if (!judge_case(grading, ahead, index, &outcome, error)) {
        g_prefix_error(error, "Case %s: ", name);
        return false;
    }
    artifacts_log(grading->artifacts, "case %s: %s%s, %.3f s, %" G_GINT64_FORMAT " KiB", name,
                  verdict_name(outcome.verdict), outcome.skipped ? " without running" : "",
                  (double)outcome.meta.time / G_USEC_PER_SEC, outcome.meta.memory / KIB);
    tally_add(grading->tally, index, &outcome);
    g_autoptr(json_t) part = grading->job->progress ? tally_part(grading->tally, index) : NULL;
    return grading_report(grading, name, part, error);
}

/* Counts a case, whether it has just run or was kept from an earlier attempt, against the overall limits. */
static void count_usage(JobGrading *grading, const CaseOutcome *outcome)
{
    grading->wall_time += outcome->meta.wall_time;
    if (grading->job->problem->validator.timed)
        grading->wall_time += outcome->validator_meta.wall_time;
    grading->output_size += outcome->meta.output_size;
}

static bool add_cases(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    const Plan *plan = &job->problem->plan;
    for (size_t i = 0; job->parts && i < plan->case_count; i++)
        if (tally_restore(grading->tally, i, json_object_get(job->parts, plan->cases[i].name)))
            artifacts_log(grading->artifacts, "case %s: kept from an earlier attempt", plan->cases[i].name);
    g_autoptr(Lookahead) ahead = lookahead_new(grading, run_case);
    for (size_t i = 0; i < plan->case_count; i++) {
        if (tally_needs(grading->tally, i) && !add_case(grading, ahead, i, error))
            return false;
        const CaseOutcome *outcome = tally_outcome(grading->tally, i);
        if (outcome)
            count_usage(grading, outcome);
    }
    return true;
}

/* They were checked when they were taken from the cache, but may have been damaged since. */
static bool check_programs(const JobGrading *grading, GError **error)
{
    if (grading->program && !cache_entry_check(grading->program->entry, error))
        return false;
    if (grading->interactive && !interactive_check(grading->interactive, error))
        return false;
    return checker_check(grading->judge->checker, grading->job->problem, error);
}

json_t *cases_grade(JobGrading *grading, GError **error)
{
    if (!checker_load(grading->judge->checker, grading->job->problem, grading->artifacts, grading_pulse(grading),
                      error))
        return NULL;
    if (!grading_report(grading, NULL, NULL, error))
        return NULL;
    if (!add_cases(grading, error) || !graders_run(grading, error))
        return NULL;
    if (!check_programs(grading, error)) {
        g_prefix_error(error, "This must be graded again, as a compiled program in ");
        return NULL;
    }
    return tally_result(grading->tally, grading->program ? &grading->program->meta : NULL);
}
