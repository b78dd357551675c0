/* From a suite's report to the outcome of one of its cases. */
#include "runner/judge/unit_case.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/suites/harness.h"

/* A result explains this many failed cases, and each in so many bytes. The visible ones run first. */
#define MAX_CASES_EXPLAINED 100
#define MAX_TEXT (2 * KIB)

bool unit_case_builds_itself(const Problem *problem)
{
    Suite suite;
    return problem->exercise && suite_parse(&suite, problem->setups[0].suite) && suite.kind == SUITE_GRADESCOPE;
}

/* A single source goes by the name that the exercise expects. */
static FileSet *handed_in(const Job *job)
{
    if (job->files)
        return fileset_ref(job->files);
    const char *name = job->problem->exercise->main ?: job->name;
    FileSet *files = fileset_new();
    fileset_put(files, name && fileset_check_name(name, NULL) ? name : "submission", job->source);
    return files;
}

static TestReport *run_suite(JobGrading *grading, const Trial *trial, GError **error)
{
    const Problem *problem = trial->problem;
    const CaseSetup *setup = &problem->setups[trial->index];
    const Judge *judge = grading->judge;
    g_autoptr(FileSet) files = handed_in(grading->job);
    SuiteJob job = {.settings = judge->settings,
                    .languages = judge->languages,
                    .sandbox = judge->sandbox,
                    .problem = problem,
                    .limits = grading->job->limits,
                    .program = grading->program,
                    .files = files,
                    .pulse = trial->pulse};
    if (!suite_parse(&job.suite, setup->suite)) {
        fail(error, ERROR_INVALID, "This runner does not know its kind of test. Update the runner.");
        return NULL;
    }
    if (!job.program && job.suite.kind != SUITE_GRADESCOPE) {
        fail(error, ERROR_INVALID, "It is a unit test, which takes a program and not its outputs.");
        return NULL;
    }
    if (!setup->test)
        return harness_list(&job, error);
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (size_t i = 0; i < problem->plan.case_count; i++)
        if (problem->setups[i].test && g_strcmp0(problem->setups[i].suite, setup->suite) == 0)
            g_ptr_array_add(ids, problem->setups[i].test);
    return harness_run(&job, ids, error);
}

static void explain(const TestResult *result, CaseOutcome *outcome)
{
    g_autofree char *message = NULL;
    if (result->skipped)
        message = g_strconcat("The test was skipped, which counts as failing. ", result->message, NULL);
    else
        message = g_strdup(result->message);
    if (message && *g_strstrip(message))
        outcome->message = text_shorten(message, MAX_TEXT);
    if (result->trace && *result->trace)
        outcome->errors = text_shorten(result->trace, MAX_TEXT);
}

static void take_verdict(const TestResult *result, CaseOutcome *outcome)
{
    outcome->verdict = result->verdict;
    mpq_set_ui(outcome->score, result->verdict == VERDICT_AC, 1);
}

static void refuse_points(CaseOutcome *outcome, const char *what)
{
    outcome->verdict = VERDICT_JE;
    outcome->message = g_strdup_printf("The autograder gave %s, which gradefs cannot turn into a mark.", what);
}

/* An autograder gives points. Those that do not fit the exercise as it was installed need a person's look. */
static void take_points(const TestReport *report, const TestResult *result, double out_of, CaseOutcome *outcome)
{
    bool has_total_case = g_hash_table_contains(report->by_id, TOTAL_TEST);
    bool counts = !has_total_case || g_str_equal(result->id, TOTAL_TEST);
    bool is_overridden = report->total_overrides && !has_total_case;
    if (is_overridden && report->total != 0) {
        refuse_points(outcome, "a total that is not the sum of its tests");
    } else if (is_overridden) {
        outcome->verdict = VERDICT_WA;
    } else if (counts && (result->score < 0 || result->score > out_of * (1 + SCORE_ROUNDING))) {
        refuse_points(outcome, "a score below 0 or above the test's maximum");
    } else if (out_of == 0 || (result->verdict != VERDICT_AC && result->verdict != VERDICT_WA)) {
        take_verdict(result, outcome);
    } else {
        g_auto(Fraction) score, most;
        mpq_inits(score, most, NULL);
        fraction_snap(score, CLAMP(result->score, 0, out_of));
        fraction_snap(most, out_of);
        mpq_div(score, score, most);
        case_outcome_score(outcome, score);
    }
}

bool unit_case_judge(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    const CaseSetup *setup = &trial->problem->setups[trial->index];
    if (!grading->suite_reports)
        grading->suite_reports = test_reports_new();
    GHashTable *reports = grading->job->test_lists ?: grading->suite_reports;
    TestReport *report = g_hash_table_lookup(reports, setup->suite);
    if (!report) {
        report = run_suite(grading, trial, error);
        if (!report)
            return false;
        g_hash_table_insert(reports, g_strdup(setup->suite), report);
    }
    if (!setup->test) {
        outcome->verdict = VERDICT_AC;
        outcome->skipped = true;
        return true;
    }

    const TestResult *result = g_hash_table_lookup(report->by_id, setup->test);
    if (!result)
        return fail(error, ERROR_INVALID, "Its test has a name that no report can give. Install the exercise again.");
    outcome->meta = result->meta;
    if (unit_case_builds_itself(trial->problem))
        take_points(report, result, setup->out_of, outcome);
    else
        take_verdict(result, outcome);
    bool has_failed = outcome->verdict != VERDICT_AC && outcome->verdict != VERDICT_JE;
    bool is_withheld = result->hidden && trial_case(trial)->visibility != VISIBILITY_HIDDEN;
    if (has_failed && !is_withheld && grading->tests_explained++ < MAX_CASES_EXPLAINED)
        explain(result, outcome);
    return true;
}
