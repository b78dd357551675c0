/* One submission from its source to its result: compile, resume, run each case, add up. */
#include "runner/judge/judge.h"

#include <fcntl.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/problem/snapshot.h"
#include "grader/score/tally.h"
#include "runner/judge/capture.h"
#include "runner/judge/checker.h"
#include "runner/judge/outputs.h"

#define ERRORS_SHOWN KIB
#define HEARTBEAT G_TIME_SPAN_SECOND

struct Judge {
    const Settings *settings;
    const Languages *languages;
    Sandbox *sandbox;
    Compiler *compiler;
    Checker *checker;
    Fd capture; /* the current case's output */
};

/* One job in progress. */
typedef struct {
    Judge *judge;
    const Job *job;
    Artifacts *artifacts;
    Tally *tally;
    Program *program;    /* the submission, or else... */
    GHashTable *outputs; /* ...what an output-only one holds */
    gint64 wall_time;    /* of the cases so far, in microseconds */
    gint64 output_size;  /* of the same, in bytes */
    gint64 reported_at;  /* monotonic, in microseconds */
} JobGrading;

Judge *judge_new(const Settings *settings, const Languages *languages, GError **error)
{
    g_autoptr(Judge) judge = g_new(Judge, 1);
    *judge = (Judge){.settings = settings, .languages = languages, .capture = -1};
    judge->sandbox = sandbox_new(settings, error);
    if (!judge->sandbox)
        return NULL;
    judge->compiler = compiler_new(settings, error);
    if (!judge->compiler)
        return NULL;
    judge->capture = capture_new(error);
    if (judge->capture < 0)
        return NULL;
    judge->checker = checker_new(settings, languages, judge->compiler);
    return g_steal_pointer(&judge);
}

void judge_free(Judge *judge)
{
    g_clear_pointer(&judge->checker, checker_free);
    g_clear_pointer(&judge->compiler, compiler_free);
    g_clear_pointer(&judge->sandbox, sandbox_free);
    fd_clear(&judge->capture);
    g_free(judge);
}

bool judge_check(Judge *judge, GError **error)
{
    return compiler_check(judge->compiler, judge->sandbox, error);
}

Outcome outcome_failure(const GError *cause)
{
    ErrorCode code = error_code(cause);
    return (Outcome){result_failure(cause->message),
                     .machine_fault = code == ERROR_FAILED || code == ERROR_NO_SPACE || code == ERROR_DENIED};
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->result, json_decref);
    g_clear_pointer(&outcome->logs, g_bytes_unref);
    g_clear_pointer(&outcome->files, g_bytes_unref);
}

static void grading_clear(JobGrading *grading)
{
    g_clear_pointer(&grading->tally, tally_free);
    g_clear_pointer(&grading->program, program_free);
    g_clear_pointer(&grading->outputs, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobGrading, grading_clear)

static bool report_progress(JobGrading *grading, const char *case_name, const json_t *part, GError **error)
{
    const Job *job = grading->job;
    grading->reported_at = g_get_monotonic_time();
    if (job->progress && !job->progress(case_name, part, job->data))
        return fail(error, ERROR_CANCELLED, "Grading was stopped before it finished.");
    return true;
}

static bool heartbeat(void *data)
{
    JobGrading *grading = data;
    if (g_get_monotonic_time() - grading->reported_at < HEARTBEAT)
        return true;
    return report_progress(grading, NULL, NULL, NULL);
}

static Pulse pulse_of(JobGrading *grading)
{
    return (Pulse){heartbeat, grading};
}

/* The end of stderr, where a traceback's cause is. */
static char *last_errors(GBytes *errors)
{
    size_t size = g_bytes_get_size(errors), shown = MIN(size, ERRORS_SHOWN);
    g_autoptr(GBytes) end = g_bytes_new_from_bytes(errors, size - shown, shown);
    return shown > 0 ? bytes_text(end) : NULL;
}

static bool run_alone(JobGrading *grading, const Trial *trial, SandboxReport *report, CaseOutcome *outcome,
                      GError **error)
{
    g_auto(Fd) input = trial_open(trial, ".in", error);
    if (input < 0)
        return false;
    SandboxRun run = program_run(grading->program, trial->pulse);
    run.input.fd = input;
    run.output_fd = grading->judge->capture;
    if (!sandbox_run(grading->judge->sandbox, &run, report, error))
        return false;
    outcome->meta = program_meta(grading->program, report);
    outcome->verdict = outcome->meta.verdict;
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
    if (trial->problem->validator.kind == VALIDATOR_ICPC_INTERACTIVE)
        ran = checker_interact(judge->checker, trial, judge->sandbox, grading->program, &report, outcome, error);
    else
        ran = run_alone(grading, trial, &report, outcome, error);
    if (!ran)
        return false;
    if (outcome->verdict == VERDICT_RTE)
        outcome->errors = last_errors(report.errors);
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
    if (problem->limits.overall_wall_time > 0 && grading->wall_time > problem->limits.overall_wall_time)
        return VERDICT_TLE;
    bool flooded = grading->output_size > grading->judge->settings->max_total_output;
    return flooded && !validator_is_icpc(problem->validator.kind) ? VERDICT_OLE : VERDICT_OK;
}

static bool judge_case(JobGrading *grading, size_t index, CaseOutcome *outcome, GError **error)
{
    const Job *job = grading->job;
    Trial trial = {job->problem, index, job->language, grading->artifacts, pulse_of(grading)};
    outcome->verdict = outcome->meta.verdict = overall_verdict(grading);
    outcome->skipped = outcome->verdict != VERDICT_OK;
    if (outcome->skipped) {
        outcome->message =
            g_strdup_printf("The earlier cases together passed %s.",
                            outcome->verdict == VERDICT_TLE ? "OverallWallTimeLimit" : "max_total_output");
        return true;
    }
    bool done = false;
    if (grading->program)
        done = run_program(grading, &trial, outcome, error);
    else
        done = take_output(grading, job->problem->plan.cases[index].name, outcome, error);
    if (!done)
        return false;
    if (outcome->verdict != VERDICT_OK)
        return true;
    return checker_score(grading->judge->checker, &trial, grading->judge->capture, outcome, error);
}

static bool add_case(JobGrading *grading, size_t index, GError **error)
{
    const char *name = grading->job->problem->plan.cases[index].name;
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    if (!judge_case(grading, index, &outcome, error)) {
        g_prefix_error(error, "Case %s: ", name);
        return false;
    }
    artifacts_log(grading->artifacts, "case %s: %s%s, %.3f s, %" G_GINT64_FORMAT " KiB", name,
                  verdict_name(outcome.verdict), outcome.skipped ? " without running" : "",
                  (double)outcome.meta.time / G_USEC_PER_SEC, outcome.meta.memory / KIB);
    tally_add(grading->tally, index, &outcome);
    g_autoptr(json_t) part = grading->job->progress ? tally_part(grading->tally, index) : NULL;
    return report_progress(grading, name, part, error);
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
    for (size_t i = 0; i < plan->case_count; i++) {
        if (tally_needs(grading->tally, i) && !add_case(grading, i, error))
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
    return checker_check(grading->judge->checker, grading->job->problem, error);
}

static json_t *grade_cases(JobGrading *grading, GError **error)
{
    if (!checker_load(grading->judge->checker, grading->job->problem, grading->artifacts, pulse_of(grading), error))
        return NULL;
    if (!report_progress(grading, NULL, NULL, error))
        return NULL;
    if (!add_cases(grading, error))
        return NULL;
    if (!check_programs(grading, error)) {
        g_prefix_error(error, "This must be graded again, as a compiled program in ");
        return NULL;
    }
    return tally_result(grading->tally, grading->program ? &grading->program->meta : NULL);
}

static json_t *grade_outputs(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    g_autoptr(GError) cause = NULL;
    if (job->problem->validator.kind == VALIDATOR_ICPC_INTERACTIVE)
        fail(&cause, ERROR_INVALID, "The problem is interactive, so it takes a program and not its outputs.");
    else
        grading->outputs =
            outputs_unpack(job->source, job->problem, grading->judge->settings->max_total_output, &cause);
    if (cause)
        return tally_compile_error(grading->tally, &(Meta){.verdict = VERDICT_RTE}, cause->message);
    return grade_cases(grading, error);
}

static Program *compile(Judge *judge, const Job *job, Pulse pulse, GError **error)
{
    Order order = {.language = languages_find(judge->languages, job->language, error),
                   .files = &(SourceFile){"Main", job->source},
                   .count = 1,
                   .in_bulk = job->in_bulk,
                   .pulse = pulse};
    if (!order.language)
        return NULL;
    return compiler_build(judge->compiler, judge->sandbox, &order, error);
}

static json_t *grade_program(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    grading->program = compile(grading->judge, job, pulse_of(grading), error);
    Program *program = grading->program;
    if (!program)
        return NULL;
    artifacts_add_compilation(grading->artifacts, "Main", program);
    if (!program_compiled(program))
        return tally_compile_error(grading->tally, &program->meta, program->messages);
    if (!program_load(program, grading->judge->sandbox, &job->problem->limits, error))
        return NULL;
    return grade_cases(grading, error);
}

/* Why the problem does not accept the submission, or NULL. That needs no toolchain, so any known language will do. */
static char *find_objection(const Judge *judge, const Job *job)
{
    const char *extension = job->language;
    const GPtrArray *languages = languages_all(judge->languages);
    for (guint i = 0; i < languages->len; i++) {
        const Language *language = languages->pdata[i];
        if (g_str_equal(language->id, job->language))
            extension = language->suffix;
    }
    return problem_objection(job->problem, job->language, extension, (gint64)g_bytes_get_size(job->source));
}

static json_t *grade(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    if (job->problem->audience == AUDIENCE_OMEGAUP) {
        fail(error, ERROR_INVALID, "The problem uses libinteractive, which only omegaUp's runners can grade.");
        return NULL;
    }
    g_autofree char *objection = find_objection(grading->judge, job);
    if (objection)
        return tally_compile_error(grading->tally, &(Meta){.verdict = VERDICT_RTE}, objection);
    if (g_str_equal(job->language, LANGUAGE_OUTPUT_ONLY))
        return grade_outputs(grading, error);
    return grade_program(grading, error);
}

/* A result counts only if the problem's files were sound both before and after, and did not change in between. */
static json_t *grade_with_sound_data(JobGrading *grading, GError **error)
{
    Judge *judge = grading->judge;
    Digest stamp = {{0}};
    if (!snapshot_check(grading->job->problem, &stamp, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = grade(grading, &failure);
    /* Damage is reported in place of any other failure, which it may well have caused. */
    if (!snapshot_check(grading->job->problem, &stamp, error)) {
        /* The checker would keep a validator that it may have compiled from a damaged source. */
        checker_free(judge->checker);
        judge->checker = checker_new(judge->settings, judge->languages, judge->compiler);
        return NULL;
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return g_steal_pointer(&result);
}

Outcome judge_run(Judge *judge, const Job *job)
{
    g_auto(JobGrading) grading = {.judge = judge,
                                  .job = job,
                                  .artifacts = job->artifacts ? artifacts_new() : NULL,
                                  .tally = tally_new(&job->problem->plan, job->max_score, job->score_mode)};
    artifacts_log(grading.artifacts, "problem version %s", job->problem->version);
    g_autoptr(GError) error = NULL;
    Outcome outcome = {.result = grade_with_sound_data(&grading, &error)};
    if (error) {
        artifacts_log(grading.artifacts, "%s", error->message);
        outcome = outcome_failure(error);
        result_settle(outcome.result, job->max_score, job->score_mode);
    }
    artifacts_log(grading.artifacts, "verdict %s", verdict_name(result_verdict(outcome.result)));
    artifacts_finish(grading.artifacts, &outcome.logs, &outcome.files);
    return outcome;
}

Program *judge_load_reference(Judge *judge, const char *language, GBytes *source, const Limits *limits, GError **error)
{
    g_autoptr(Program) program = compile(judge, &(Job){.language = language, .source = source}, (Pulse){0}, error);
    if (!program)
        return NULL;
    if (!program_compiled(program)) {
        fail(error, ERROR_INVALID, "It does not compile:\n%s", program->messages);
        return NULL;
    }
    if (!program_load(program, judge->sandbox, limits, error))
        return NULL;
    return g_steal_pointer(&program);
}

bool judge_generate(Judge *judge, const Program *program, const char *from, const char *to, GError **error)
{
    g_auto(Fd) input = open(from, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno(error, "Cannot read %s", from);
    g_auto(Fd) output = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (output < 0)
        return fail_errno(error, "Cannot write %s", to);
    SandboxRun run = program_run(program, (Pulse){0});
    run.input.fd = input;
    run.output_fd = output;
    g_auto(SandboxReport) report = {0};
    if (!sandbox_run(judge->sandbox, &run, &report, error))
        return false;
    Meta meta = program_meta(program, &report);
    if (meta.verdict == VERDICT_OK)
        return true;
    g_autofree char *name = g_path_get_basename(from);
    g_autofree char *failure = command_failure_text(&meta);
    g_autofree char *errors = last_errors(report.errors);
    return fail(error, ERROR_INVALID, "On %s it %s.%s%s", name, failure, errors ? "\n" : "", errors ? errors : "");
}
