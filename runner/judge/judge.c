/* One submission from its source to its result: check the problem, compile, and hand over to the cases. */
#include "runner/judge/judge.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/problem/snapshot.h"
#include "runner/judge/cases.h"
#include "runner/judge/interactive.h"
#include "runner/judge/outputs.h"
#include "runner/judge/submission.h"
#include "runner/judge/unit_case.h"

bool judge_check(Judge *judge, GError **error)
{
    return compiler_check(judge->compiler, judge->sandbox, error);
}

void job_release(Job *job)
{
    g_clear_pointer(&job->source, g_bytes_unref);
    g_clear_pointer(&job->files, fileset_unref);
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
    g_clear_pointer(&grading->interactive, interactive_free);
    g_clear_pointer(&grading->program, program_free);
    g_clear_pointer(&grading->outputs, g_hash_table_unref);
    g_clear_pointer(&grading->suite_reports, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobGrading, grading_clear)

static json_t *grade_outputs(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    g_autoptr(GBytes) packed = job->files ? fileset_encode(job->files, error) : g_bytes_ref(job->source);
    if (!packed)
        return NULL;
    g_autoptr(GError) cause = NULL;
    if (validator_is_interactive(job->problem->validator.kind))
        fail(&cause, ERROR_INVALID, "The problem is interactive, so it takes a program and not its outputs.");
    else if (job->problem->validator.passes > 0)
        fail(&cause, ERROR_INVALID, "The problem is multi-pass, so it takes a program and not its outputs.");
    else
        grading->outputs = outputs_unpack(packed, job->problem, grading->judge->settings->max_total_output, &cause);
    if (cause)
        return tally_compile_error(grading->tally, &(Meta){.verdict = VERDICT_RTE}, cause->message);
    return cases_grade(grading, error);
}

static json_t *refuse(JobGrading *grading, const Meta *meta, const char *message, ProgramFault fault)
{
    json_t *result = tally_compile_error(grading->tally, meta, message);
    if (fault)
        json_object_set_new(result, PROGRAM_FAULT_MEMBER, json_string(program_fault_name(fault)));
    return result;
}

static json_t *grade_program(JobGrading *grading, GError **error)
{
    const Job *job = grading->job;
    g_autoptr(Project) project = submission_project(job, grading->judge->languages, error);
    if (!project)
        return NULL;
    project_define(project, job->problem->defines);
    Order order = {.project = project, .in_bulk = job->in_bulk, .pulse = grading_pulse(grading)};
    grading->program = compiler_build(grading->judge->compiler, grading->judge->sandbox, &order, error);
    Program *program = grading->program;
    if (!program)
        return NULL;
    artifacts_add_compilation(grading->artifacts, "Main", program);
    if (!program_compiled(program))
        return refuse(grading, &program->meta, program->messages, program->fault);
    if (!program_load(program, grading->judge->sandbox, &job->limits, error))
        return NULL;
    return cases_grade(grading, error);
}

static json_t *grade_interactive(JobGrading *grading, GError **error)
{
    if (!interactive_start(grading, error))
        return NULL;
    const Program *program = grading->program;
    if (!program_compiled(program))
        return refuse(grading, &program->meta, program->messages, program->fault);
    return cases_grade(grading, error);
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
    gint64 size = job->files ? fileset_size(job->files) : (gint64)g_bytes_get_size(job->source);
    char *objection = problem_objection(job->problem, job->language, extension, size);
    return objection || !job->problem->interactive ? objection : interactive_objection(job, extension);
}

static json_t *grade(JobGrading *grading, const Survey *survey, GError **error)
{
    const Job *job = grading->job;
    if (unit_case_builds_itself(job->problem))
        return cases_grade(grading, error);
    if (survey->fault)
        return refuse(grading, &(Meta){.verdict = VERDICT_RTE}, survey->message, survey->fault);
    g_autofree char *objection = find_objection(grading->judge, job);
    if (objection)
        return tally_compile_error(grading->tally, &(Meta){.verdict = VERDICT_RTE}, objection);
    if (job->problem->interactive)
        return grade_interactive(grading, error);
    if (g_str_equal(job->language, LANGUAGE_OUTPUT_ONLY))
        return grade_outputs(grading, error);
    json_t *result = grade_program(grading, error);
    if (result && grading->program->project->note)
        json_object_set_new(result, "source_note", json_string(grading->program->project->note));
    return result;
}

/* A result counts only if the problem's files were sound both before and after, and did not change in between. */
static json_t *grade_with_sound_data(JobGrading *grading, const Survey *survey, GError **error)
{
    Judge *judge = grading->judge;
    Digest stamp = {{0}};
    if (!snapshot_check(grading->job->problem, &stamp, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = grade(grading, survey, &failure);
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

static Limits limits_for(const Judge *judge, const Problem *problem, const char *language)
{
    double factor = languages_time_factor(judge->languages, &problem->language_rules, language);
    Limits limits = problem->limits;
    limits.time = llround((double)limits.time * factor);
    limits.overall_wall_time = llround((double)limits.overall_wall_time * factor);
    return limits;
}

Outcome judge_run(Judge *judge, const Job *job)
{
    Job surveyed = *job;
    g_auto(Survey) survey = {0};
    if (!job->language) {
        g_autoptr(GHashTable) extensions = languages_by_extension(judge->languages);
        survey = survey_files(job->files, extensions, job->problem, job->entry);
        surveyed.language = survey.language;
    }
    surveyed.limits = limits_for(judge, job->problem, surveyed.language);
    g_auto(JobGrading) grading = {.judge = judge,
                                  .job = &surveyed,
                                  .artifacts = job->artifacts ? artifacts_new() : NULL,
                                  .tally = tally_new(&job->problem->plan, job->max_score, job->score_mode)};
    artifacts_log(grading.artifacts, "problem version %s", job->problem->version);
    g_autoptr(GError) error = NULL;
    Outcome outcome = {.result = grade_with_sound_data(&grading, &survey, &error)};
    if (error) {
        artifacts_log(grading.artifacts, "%s", error->message);
        outcome = outcome_failure(error);
        result_settle(outcome.result, job->max_score, job->score_mode);
    }
    artifacts_log(grading.artifacts, "verdict %s", verdict_name(result_verdict(outcome.result)));
    artifacts_finish(grading.artifacts, &outcome.logs, &outcome.files);
    return outcome;
}
