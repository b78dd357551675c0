/* The calling conventions of validators: built-in, omegaUp's, ICPC's and interactive. */
#include "runner/judge/checker.h"

#include <errno.h>
#include <fcntl.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/units.h"
#include "runner/judge/capture.h"
#include "runner/validate/validate.h"

#define MAX_MESSAGE KIB
#define MAX_SOURCE (64 * MIB)

struct Checker {
    const Settings *settings;
    const Languages *languages;
    Compiler *compiler;
    Sandbox *sandbox;
    Fd capture;
    Program *program;
    char *folder; /* of the problem that `program` belongs to */
};

/* One run of the validator's program, with all that it borrows. */
typedef struct {
    Fd input, answer;
    GStrv command;
    SandboxFile files[3];
    SandboxRun run;
} Call;

static void call_clear(Call *call)
{
    fd_clear(&call->input);
    fd_clear(&call->answer);
    g_strfreev(call->command);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_clear)

Checker *checker_new(const Settings *settings, const Languages *languages, Compiler *compiler)
{
    Checker *checker = g_new(Checker, 1);
    *checker = (Checker){.settings = settings, .languages = languages, .compiler = compiler, .capture = -1};
    return checker;
}

void checker_free(Checker *checker)
{
    g_clear_pointer(&checker->sandbox, sandbox_free);
    g_clear_pointer(&checker->program, program_free);
    fd_clear(&checker->capture);
    g_free(checker->folder);
    g_free(checker);
}

int trial_open(const Trial *trial, const char *suffix, GError **error)
{
    g_autofree char *path = problem_case_path(trial->problem, trial->index, suffix);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "Cannot read %s", path);
    return fd;
}

static Program *compile_validator(Checker *checker, const Problem *problem, Pulse pulse, GError **error)
{
    const Validator *validator = &problem->validator;
    const Language *language = languages_find(checker->languages, validator->language, error);
    if (!language) {
        g_prefix_error(error, "The problem's validator cannot be compiled. ");
        return NULL;
    }
    size_t count = g_strv_length(validator->files);
    g_autofree SourceFile *files = g_new(SourceFile, count);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const char *slash = strrchr(validator->files[0], '/');
    size_t prefix = slash ? slash + 1 - validator->files[0] : 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = validator->files[i];
        g_autofree char *path = g_build_filename(problem->folder, name, NULL);
        files[i].name = strncmp(name, validator->files[0], prefix) == 0 ? name + prefix : name;
        if (!(files[i].content = file_read(path, MAX_SOURCE, error)))
            return NULL;
        g_ptr_array_add(contents, files[i].content);
    }
    Order order = {language, files, count, .shared = true, .pulse = pulse};
    return compiler_build(checker->compiler, checker->sandbox, &order, error);
}

bool checker_load(Checker *checker, const Problem *problem, Artifacts *artifacts, Pulse pulse, GError **error)
{
    if (!validator_is_program(problem->validator.kind))
        return true;
    if ((!checker->sandbox && !(checker->sandbox = sandbox_new(checker->settings, error))) ||
        (checker->capture < 0 && (checker->capture = capture_new(error)) < 0))
        return false;
    if (g_strcmp0(checker->folder, problem->folder) == 0 && program_compiled(checker->program) &&
        g_file_test(checker->program->entry->path, G_FILE_TEST_IS_DIR)) {
        checker->program->origin = "compiled earlier";
    } else {
        g_clear_pointer(&checker->folder, g_free);
        g_clear_pointer(&checker->program, program_free);
        if (!(checker->program = compile_validator(checker, problem, pulse, error)))
            return false;
        checker->folder = g_strdup(problem->folder);
    }
    artifacts_add_compilation(artifacts, "validator", checker->program);
    if (!program_compiled(checker->program))
        return fail(error, ERROR_INVALID, "The problem's validator does not compile:\n%s", checker->program->messages);
    return program_load(checker->program, checker->sandbox, &problem->validator.limits, error);
}

static GStrv case_flags(const Trial *trial)
{
    return trial->problem->validator.flags ? trial->problem->validator.flags[trial->index] : NULL;
}

static bool compare(const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    const Validator *validator = &trial->problem->validator;
    g_auto(Fd) expected = -1;
    if (validator->kind != VALIDATOR_LITERAL && (expected = trial_open(trial, ".out", error)) < 0)
        return false;
    g_auto(Fraction) score;
    mpq_init(score);
    Comparison how = {validator->kind, validator->tolerance, case_flags(trial)};
    if (!capture_rewind(output, error) || !validate_output(&how, expected, output, score, &outcome->mismatch, error))
        return false;
    case_outcome_score(outcome, score);
    return true;
}

/* The validator finds the case as data.in and data.out, beside `extra`. A missing answer is an empty file. */
static bool call_prepare(Call *call, const Checker *checker, const Trial *trial, const char *const *arguments,
                         SandboxFile extra, GError **error)
{
    if ((call->input = trial_open(trial, ".in", error)) < 0)
        return false;
    g_autoptr(GError) cause = NULL;
    if ((call->answer = trial_open(trial, ".out", &cause)) < 0 && error_code(cause) != ERROR_NOT_FOUND) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)checker->program->command);
    g_strv_builder_addv(words, (const char **)arguments);
    if (case_flags(trial))
        g_strv_builder_addv(words, (const char **)case_flags(trial));
    call->command = g_strv_builder_end(words);
    call->files[0] = (SandboxFile){"data.in", {.fd = call->input}};
    call->files[1] = (SandboxFile){"data.out", {.fd = call->answer}};
    call->files[2] = extra;
    call->run = program_run(checker->program, trial->pulse);
    call->run.argv = (const char *const *)call->command;
    call->run.files = call->files;
    call->run.file_count = G_N_ELEMENTS(call->files);
    return capture_empty(checker->capture, error);
}

static bool call_prepare_icpc(Call *call, const Checker *checker, const Trial *trial, GError **error)
{
    static const char *const ARGUMENTS[] = {SANDBOX_SCRATCH "/data.in", SANDBOX_SCRATCH "/data.out",
                                            SANDBOX_SCRATCH "/feedback/", NULL};
    return call_prepare(call, checker, trial, ARGUMENTS, (SandboxFile){"feedback/"}, error);
}

static void set_message(CaseOutcome *outcome, GBytes *said)
{
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(said, 0, MIN(g_bytes_get_size(said), MAX_MESSAGE));
    g_autofree char *text = g_strstrip(bytes_text(start));
    g_free(outcome->message);
    outcome->message = *text ? g_steal_pointer(&text) : NULL;
}

static void note_validator(const Checker *checker, const Trial *trial, const SandboxReport *report,
                           CaseOutcome *outcome)
{
    outcome->has_validator_meta = true;
    outcome->validator_meta = program_meta(checker->program, report);
    set_message(outcome, report->errors);
    artifacts_add_run(trial->artifacts, "validator/", trial->problem->plan.cases[trial->index].name, checker->capture,
                      report->errors, &outcome->validator_meta);
}

/* Makes the case VE: "The validator DID.", then whatever it said. */
static void blame_validator(CaseOutcome *outcome, const char *did)
{
    g_autofree char *said = outcome->message;
    outcome->message = g_strdup_printf("The validator %s.%s%s", did, said ? "\n" : "", said ? said : "");
    outcome->verdict = VERDICT_VE;
    mpq_set_ui(outcome->score, 0, 1);
}

static bool call_run(Checker *checker, const Trial *trial, Call *call, int output, SandboxReport *report,
                     CaseOutcome *outcome, GError **error)
{
    call->run.input.fd = output;
    call->run.output_fd = checker->capture;
    if (!sandbox_run(checker->sandbox, &call->run, report, error))
        return false;
    note_validator(checker, trial, report, outcome);
    return true;
}

/* A case with an .expected-failure must fail for that reason, if it fails. */
static void check_expected_failure(const Trial *trial, GBytes *errors, CaseOutcome *outcome)
{
    g_autofree char *path = problem_case_path(trial->problem, trial->index, ".expected-failure");
    g_autofree char *reason = NULL;
    if (g_file_get_contents(path, &reason, NULL, NULL) && !bytes_contain(errors, g_strstrip(reason))) {
        g_autofree char *did = g_strdup_printf("was expected to say \"%s\"", reason);
        blame_validator(outcome, did);
    }
}

static bool ask_omegaup(Checker *checker, const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    const char *const arguments[] = {trial->problem->plan.cases[trial->index].name, trial->language, NULL};
    g_autoptr(GBytes) meta = command_meta_text(&outcome->meta);
    g_auto(Call) call = {.input = -1, .answer = -1};
    g_auto(SandboxReport) report = {0};
    g_auto(Fraction) score;
    mpq_init(score);
    bool is_number = false;
    if (!call_prepare(&call, checker, trial, arguments, (SandboxFile){"meta.in", {meta}}, error) ||
        !call_run(checker, trial, &call, output, &report, outcome, error) || !capture_rewind(checker->capture, error) ||
        !validate_read_score(checker->capture, score, &is_number, error))
        return false;
    if (outcome->validator_meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        blame_validator(outcome, failure);
    } else if (!is_number) {
        blame_validator(outcome, "printed no score");
    } else {
        case_outcome_score(outcome, score);
    }
    if (outcome->verdict == VERDICT_WA || outcome->verdict == VERDICT_PA)
        check_expected_failure(trial, report.errors, outcome);
    return true;
}

/* An accepted case's score: the multiplier that the validator wrote, or its points out of the case's, or else 1. */
static bool read_icpc_score(Checker *checker, const Trial *trial, mpq_t score)
{
    const double *full_scores = trial->problem->validator.full_scores;
    g_auto(Fraction) full;
    mpq_init(full);
    fraction_snap(full, full_scores ? full_scores[trial->index] : 0);
    g_autoptr(GBytes) multiplier = sandbox_read(checker->sandbox, "feedback/score_multiplier.txt", MAX_MESSAGE);
    g_autoptr(GBytes) points = sandbox_read(checker->sandbox, "feedback/score.txt", MAX_MESSAGE);
    mpq_set_ui(score, 1, 1);
    if (mpq_sgn(full) == 0 || !(multiplier || points))
        return true;
    g_autofree char *text = bytes_text(multiplier ? multiplier : points);
    if (!fraction_parse(score, g_strstrip(text)))
        return false;
    if (!multiplier)
        mpq_div(score, score, full);
    if (mpq_sgn(score) < 0 || mpq_cmp_ui(score, 1, 1) > 0)
        mpq_set_ui(score, mpq_sgn(score) > 0, 1);
    return true;
}

static bool exited_with(const SandboxReport *report, int status)
{
    return report->hit == SANDBOX_HIT_NOTHING && !report->signal && report->exit_code == status;
}

static void read_icpc_verdict(Checker *checker, const Trial *trial, const SandboxReport *report, CaseOutcome *outcome)
{
    g_autoptr(GBytes) message = sandbox_read(checker->sandbox, "feedback/judgemessage.txt", MAX_MESSAGE);
    if (message && g_bytes_get_size(message) > 0)
        set_message(outcome, message);
    if (!exited_with(report, ICPC_ACCEPTED) && !exited_with(report, ICPC_REJECTED)) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        g_autofree char *did = g_strdup_printf("%s, but must exit with 42 or 43", failure);
        blame_validator(outcome, did);
        return;
    }
    outcome->validator_meta.verdict = VERDICT_OK;
    g_auto(Fraction) score;
    mpq_init(score);
    if (exited_with(report, ICPC_REJECTED) || read_icpc_score(checker, trial, score))
        case_outcome_score(outcome, score);
    else
        blame_validator(outcome, "wrote a score that is not a number");
}

static bool ask_icpc(Checker *checker, const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    g_auto(Call) call = {.input = -1, .answer = -1};
    g_auto(SandboxReport) report = {0};
    if (!call_prepare_icpc(&call, checker, trial, error) ||
        !call_run(checker, trial, &call, output, &report, outcome, error))
        return false;
    read_icpc_verdict(checker, trial, &report, outcome);
    return true;
}

bool checker_score(Checker *checker, const Trial *trial, int output, CaseOutcome *outcome, GError **error)
{
    switch (trial->problem->validator.kind) {
    case VALIDATOR_CUSTOM:
        return ask_omegaup(checker, trial, output, outcome, error);
    case VALIDATOR_ICPC_CUSTOM:
        return ask_icpc(checker, trial, output, outcome, error);
    default:
        return compare(trial, output, outcome, error);
    }
}

bool checker_interact(Checker *checker, const Trial *trial, Sandbox *sandbox, const Program *submission,
                      SandboxReport *report, CaseOutcome *outcome, GError **error)
{
    g_auto(Call) call = {.input = -1, .answer = -1};
    if (!call_prepare_icpc(&call, checker, trial, error))
        return false;
    /* When each waits for the other, the submission must be the one to run out of time. */
    SandboxRun runs[] = {program_run(submission, trial->pulse), call.run};
    runs[1].limits.wall += runs[0].limits.wall;
    runs[1].limits.output = G_MAXINT32;
    SandboxReport reports[2] = {0};
    if (!sandbox_run_pair((Sandbox *const[]){sandbox, checker->sandbox}, runs, reports, error))
        return false;
    *report = reports[0];
    g_auto(SandboxReport) interactor = reports[1];
    outcome->meta = program_meta(submission, report);
    note_validator(checker, trial, &interactor, outcome);
    read_icpc_verdict(checker, trial, &interactor, outcome);

    /* Whoever fails first is to blame: the other may fail only because its input ended. */
    bool interactor_decides = interactor.ended_first && case_outcome_failed(outcome);
    if (outcome->meta.verdict != VERDICT_OK && !interactor_decides) {
        outcome->verdict = outcome->meta.verdict;
        mpq_set_ui(outcome->score, 0, 1);
        g_clear_pointer(&outcome->message, g_free);
    }
    return true;
}
