/* Building a problem's validator, and putting each case's output before it. */
#include "runner/judge/checker.h"

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/judge/capture.h"
#include "runner/judge/case_run.h"
#include "runner/judge/conventions.h"
#include "runner/validate/validate.h"

#define MAX_SOURCE (64 * MIB)

struct Checker {
    const Settings *settings;
    const Languages *languages;
    Compiler *compiler;
    Sandbox *sandbox;
    Fd capture;
    Program *program;
    char *folder; /* of the problem that `program` belongs to */

    Checker *second; /* for the checker that follows an interactor; NULL until one is needed */
    bool is_second;
};

Checker *checker_new(const Settings *settings, const Languages *languages, Compiler *compiler)
{
    Checker *checker = g_new(Checker, 1);
    *checker = (Checker){.settings = settings, .languages = languages, .compiler = compiler, .capture = -1};
    return checker;
}

static const Validator *validator_of(const Checker *checker, const Problem *problem)
{
    return checker->is_second ? &problem->checker : &problem->validator;
}

static const Convention *convention_of(const Checker *checker, const Trial *trial)
{
    return convention_for(validator_of(checker, trial->problem)->kind);
}

static bool has_second(const Checker *checker, const Problem *problem)
{
    return !checker->is_second && problem->checker.files;
}

void checker_free(Checker *checker)
{
    g_clear_pointer(&checker->second, checker_free);
    g_clear_pointer(&checker->sandbox, sandbox_free);
    g_clear_pointer(&checker->program, program_free);
    fd_clear(&checker->capture);
    g_free(checker->folder);
    g_free(checker);
}

/* An ICPC validator's files are in a folder of the version, which is the main source's, and the program's own top. */
static const char *name_in_program(const Validator *validator, const char *name)
{
    const char *slash = strrchr(validator->files[0], '/');
    size_t prefix = slash ? slash + 1 - validator->files[0] : 0;
    return strncmp(name, validator->files[0], prefix) == 0 ? name + prefix : name;
}

static FileSet *read_files(const Problem *problem, const Validator *validator, GStrv names, GError **error)
{
    g_autoptr(FileSet) files = fileset_new();
    for (; names && *names; names++) {
        g_autofree char *path = g_build_filename(problem->folder, *names, NULL);
        g_autoptr(GBytes) content = file_read(path, MAX_SOURCE, error);
        if (!content)
            return NULL;
        fileset_put(files, name_in_program(validator, *names), content);
    }
    return g_steal_pointer(&files);
}

Project *checker_project(const Problem *problem, const Validator *validator, const Languages *languages, GError **error)
{
    g_autoptr(FileSet) code = read_files(problem, validator, validator->files, error);
    if (!code)
        return NULL;
    if (program_has_scripts(validator->files))
        return project_of_scripts(code);
    const Language *language = languages_find(languages, validator->language, error);
    if (!language) {
        g_prefix_error(error, "The problem's validator cannot be compiled. ");
        return NULL;
    }
    g_autoptr(FileSet) data = read_files(problem, validator, validator->data, error);
    if (!data)
        return NULL;
    return project_of_program(language, code, name_in_program(validator, validator->files[0]), data);
}

static Program *compile_validator(Checker *checker, const Problem *problem, Pulse pulse, GError **error)
{
    g_autoptr(Project) project = checker_project(problem, validator_of(checker, problem), checker->languages, error);
    if (!project)
        return NULL;
    Order order = {.project = project, .shared = true, .pulse = pulse};
    return compiler_build(checker->compiler, checker->sandbox, &order, error);
}

static bool start_sandbox(Checker *checker, GError **error)
{
    if (!checker->sandbox)
        checker->sandbox = sandbox_new(checker->settings, error);
    if (!checker->sandbox)
        return false;
    if (checker->capture < 0)
        checker->capture = capture_new(error);
    return checker->capture >= 0;
}

static bool holds_validator_of(const Checker *checker, const Problem *problem)
{
    if (g_strcmp0(checker->folder, problem->folder) != 0 || !program_compiled(checker->program))
        return false;
    return cache_entry_check(checker->program->entry, NULL);
}

bool checker_check(Checker *checker, const Problem *problem, GError **error)
{
    if (!validator_is_program(problem->validator.kind))
        return true;
    if (has_second(checker, problem) && !checker_check(checker->second, problem, error))
        return false;
    return cache_entry_check(checker->program->entry, error);
}

static bool load_second(Checker *checker, const Problem *problem, Pulse pulse, GError **error)
{
    if (!checker->second) {
        checker->second = checker_new(checker->settings, checker->languages, checker->compiler);
        checker->second->is_second = true;
    }
    return checker_load(checker->second, problem, NULL, pulse, error);
}

bool checker_load(Checker *checker, const Problem *problem, Artifacts *artifacts, Pulse pulse, GError **error)
{
    if (!validator_is_program(problem->validator.kind))
        return true;
    if (!start_sandbox(checker, error))
        return false;
    if (holds_validator_of(checker, problem)) {
        checker->program->origin = "compiled earlier";
    } else {
        g_clear_pointer(&checker->folder, g_free);
        g_clear_pointer(&checker->program, program_free);
        checker->program = compile_validator(checker, problem, pulse, error);
        if (!checker->program)
            return false;
        checker->folder = g_strdup(problem->folder);
    }
    artifacts_add_compilation(artifacts, "validator", checker->program);
    if (!program_compiled(checker->program))
        return fail(error, ERROR_INVALID, "The problem's validator does not compile:\n%s", checker->program->messages);
    if (has_second(checker, problem) && !load_second(checker, problem, pulse, error))
        return false;
    return program_load(checker->program, checker->sandbox, &problem->validator.limits, error);
}

static bool compare(const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    const Validator *validator = &trial->problem->validator;
    g_auto(Fd) expected = -1;
    if (validator->kind != VALIDATOR_LITERAL) {
        expected = trial_open(trial, ".out", error);
        if (expected < 0)
            return false;
    }
    g_auto(Fraction) score;
    mpq_init(score);
    Comparison how = {validator->kind, validator->tolerance, trial_case(trial)->flags};
    if (!capture_rewind(output, error) || !validate_output(&how, expected, output, score, &outcome->mismatch, error))
        return false;
    case_outcome_score(outcome, score);
    return true;
}

/* Fills `run`, which borrows from the call. */
static bool prepare_call(const Checker *checker, ValidatorCall *call, const Meta *submission, SandboxRun *run,
                         GError **error)
{
    if (!validator_call_open_case(call, error) || !capture_empty(checker->capture, error))
        return false;

    /* Its data lies beside the program, and here too for a validator that opens it by a bare name. */
    const FileSet *data = checker->program->project->data;
    for (size_t i = 0; i < fileset_count(data); i++)
        validator_call_add_file(call, fileset_at(data, i)->name, (SandboxData){fileset_at(data, i)->content});
    g_strv_builder_addv(call->arguments, (const char **)checker->program->command);
    convention_of(checker, call->trial)->prepare(call, submission);
    call->command = g_strv_builder_end(call->arguments);

    *run = program_run(checker->program, call->trial->pulse);
    run->argv = (const char *const *)call->command;
    run->files = &g_array_index(call->files, SandboxFile, 0);
    run->file_count = call->files->len;
    return true;
}

static bool finish_call(const Checker *checker, const ValidatorCall *call, CaseOutcome *outcome, GError **error)
{
    const Trial *trial = call->trial;
    outcome->has_validator_meta = true;
    outcome->validator_meta = program_meta(checker->program, &call->report);
    convention_set_message(outcome, call->report.errors);
    artifacts_add_run(trial->artifacts, checker->is_second ? "checker/" : "validator/", trial_case(trial)->name,
                      checker->capture, call->report.errors, &outcome->validator_meta);
    return convention_of(checker, trial)->read(call, outcome, error);
}

bool checker_score(Checker *checker, const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    const Convention *convention = convention_of(checker, trial);
    if (!convention)
        return compare(trial, output, outcome, error);
    if (has_second(checker, trial->problem))
        return checker_score(checker->second, trial, output, outcome, error);
    if (convention->leaves_file) { /* with no checker after it, the interactor's word stands */
        outcome->verdict = VERDICT_AC;
        return true;
    }
    g_auto(ValidatorCall) call = validator_call_new(trial, checker->sandbox, checker->capture);
    call.output = output;
    SandboxRun run;
    if (!prepare_call(checker, &call, &outcome->meta, &run, error))
        return false;
    if (!convention->takes_output_file)
        run.input.fd = output;
    run.output_fd = checker->capture;
    if (!sandbox_run(checker->sandbox, &run, &call.report, error))
        return false;
    return finish_call(checker, &call, outcome, error);
}

bool checker_interact(Checker *checker, const Trial *trial, Sandbox *sandbox, const Program *submission, int output,
                      SandboxReport *report, CaseOutcome *outcome, GError **error)
{
    g_auto(ValidatorCall) call = validator_call_new(trial, checker->sandbox, checker->capture);
    g_auto(CaseRun) prepared = {0};
    if (!case_run_prepare(&prepared, submission, trial, error))
        return false;
    SandboxRun runs[2] = {prepared.run};
    if (!prepare_call(checker, &call, &outcome->meta, &runs[1], error))
        return false;

    /* When each waits for the other, the submission must be the one to run out of time. */
    runs[1].limits.wall += runs[0].limits.wall;
    runs[1].limits.output = G_MAXINT32;
    SandboxReport reports[2] = {0};
    if (!sandbox_run_pair((Sandbox *const[]){sandbox, checker->sandbox}, runs, reports, error))
        return false;
    *report = reports[0];
    call.report = reports[1];
    outcome->meta = program_meta(submission, report);
    if (!finish_call(checker, &call, outcome, error))
        return false;

    /* Whoever fails first is to blame: the other may fail only because its input ended. */
    bool interactor_decides = call.report.ended_first && case_outcome_failed(outcome);
    if (outcome->meta.verdict != VERDICT_OK && !interactor_decides) {
        outcome->verdict = outcome->meta.verdict;
        mpq_set_ui(outcome->score, 0, 1);
        mpq_set_ui(outcome->surplus, 0, 1);
        g_clear_pointer(&outcome->message, g_free);
    }
    const char *left = convention_of(checker, trial)->leaves_file;
    if (!left || outcome->verdict != VERDICT_AC || call.report.exit_code != 0)
        return true;
    g_autoptr(GBytes) content = sandbox_read(checker->sandbox, left, runs[1].limits.file_size) ?: g_bytes_new(NULL, 0);
    outcome->verdict = VERDICT_OK;
    return capture_set(output, content, error);
}

bool checker_manage(Checker *checker, const Trial *trial, ManagedGroup *group, CaseOutcome *outcome, GError **error)
{
    g_auto(ValidatorCall) call = validator_call_new(trial, checker->sandbox, checker->capture);
    SandboxRun *run = &group->runs[0];
    if (!prepare_call(checker, &call, &outcome->meta, run, error))
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    SandboxBind binds[MAX_MANAGED_PROCESSES];
    const char *fifos[2 * MAX_MANAGED_PROCESSES + 1] = {NULL};
    for (size_t i = 0; i + 1 < group->count; i++) {
        const Pipes *pipes = group->pipes[i + 1];
        g_ptr_array_add(paths, g_strdup_printf(MANAGER_FIFOS "%zu", i));
        binds[i] = (SandboxBind){pipes->folder, paths->pdata[i]};
        fifos[2 * i] = pipes->fifos[0];
        fifos[2 * i + 1] = pipes->fifos[1];
        run->limits.wall += group->runs[i + 1].limits.wall; /* the submission must be the one to run out of time */
    }
    if (!program_enter_with(checker->program, checker->sandbox, binds, paths->len, error))
        return false;
    run->fifos = fifos;
    run->input.fd = call.input;
    run->output_fd = checker->capture;
    group->sandboxes[0] = checker->sandbox;
    bool ran = sandbox_run_group(group->sandboxes, group->runs, group->reports, group->count, error);
    run->fifos = NULL;
    call.report = group->reports[0];
    return ran && finish_call(checker, &call, outcome, error);
}
