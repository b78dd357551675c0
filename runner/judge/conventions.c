/* The calling conventions of validator programs: omegaUp's, ICPC's, CMS's, Terry's and DMOJ's, and the table of them
 * all. */
#include "runner/judge/conventions.h"

#include "grader/base/units.h"
#include "runner/judge/capture.h"
#include "runner/judge/testlib.h"
#include "runner/validate/validate.h"

#define MAX_MESSAGE KIB

/* A case that is worth less than this is worth nothing, as a weight is snapped to 0. */
#define SMALLEST_FULL_SCORE 1e-6

void convention_set_message(CaseOutcome *outcome, GBytes *said)
{
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(said, 0, MIN(g_bytes_get_size(said), MAX_MESSAGE));
    g_autofree char *text = g_strstrip(bytes_text(start));
    g_free(outcome->message);
    outcome->message = *text ? g_steal_pointer(&text) : NULL;
}

/* Goes before whatever the validator said itself. */
static void tell_of_validator(CaseOutcome *outcome, const char *did)
{
    g_autofree char *said = outcome->message;
    outcome->message = g_strdup_printf("The validator %s.%s%s", did, said ? "\n" : "", said ? said : "");
}

void convention_blame(CaseOutcome *outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *did = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    tell_of_validator(outcome, did);
    outcome->verdict = VERDICT_VE;
    mpq_set_ui(outcome->score, 0, 1);
}

void convention_add_case_files(ValidatorCall *call)
{
    validator_call_add_file(call, "data.in", (SandboxData){.fd = call->input});
    validator_call_add_file(call, "data.out", (SandboxData){.fd = call->answer});
}

static void prepare_omegaup(ValidatorCall *call, const Meta *submission)
{
    g_strv_builder_add(call->arguments, trial_case(call->trial)->name);
    g_strv_builder_add(call->arguments, call->trial->language);
    convention_add_case_files(call);
    g_autoptr(GBytes) meta = command_meta_text(submission);
    validator_call_add_file(call, "meta.in", (SandboxData){meta});
}

/* A case with an .expected-failure must fail for that reason, if it fails. */
static void check_expected_failure(const ValidatorCall *call, CaseOutcome *outcome)
{
    g_autofree char *path = problem_case_path(call->trial->problem, call->trial->index, ".expected-failure");
    g_autofree char *reason = NULL;
    if (g_file_get_contents(path, &reason, NULL, NULL) && !bytes_contain(call->report.errors, g_strstrip(reason)))
        convention_blame(outcome, "was expected to say \"%s\"", reason);
}

/* It prints the score. omegaUp cuts it to 0 to 1, and problems rely on that where one can beat the author's answer. */
static bool read_omegaup(const ValidatorCall *call, CaseOutcome *outcome, GError **error)
{
    if (outcome->validator_meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        convention_blame(outcome, "%s", failure);
        return true;
    }
    double printed = 0;
    bool is_number = false;
    if (!capture_rewind(call->capture, error) || !validate_read_number(call->capture, &printed, &is_number, error))
        return false;
    if (!is_number) {
        convention_blame(outcome, "printed no score");
        return true;
    }
    if (printed < -SCORE_ROUNDING || printed > 1 + SCORE_ROUNDING) {
        g_autofree char *did = g_strdup_printf("printed the score %g, which is cut to the range from 0 to 1", printed);
        tell_of_validator(outcome, did);
    }
    g_auto(Fraction) score;
    mpq_init(score);
    fraction_snap(score, CLAMP(printed, 0, 1));
    case_outcome_score(outcome, score);
    if (outcome->verdict != VERDICT_AC)
        check_expected_failure(call, outcome);
    return true;
}

static void prepare_icpc(ValidatorCall *call, G_GNUC_UNUSED const Meta *submission)
{
    g_strv_builder_add_many(call->arguments, SANDBOX_SCRATCH "/data.in", SANDBOX_SCRATCH "/data.out",
                            SANDBOX_SCRATCH "/feedback/", NULL);
    GStrv flags = trial_case(call->trial)->flags;
    if (flags)
        g_strv_builder_addv(call->arguments, (const char **)flags);
    convention_add_case_files(call);
    validator_call_add_file(call, "feedback/", (SandboxData){0});
    const Pass *pass = call->trial->pass;
    for (size_t i = 0; pass && i < fileset_count(pass->feedback); i++) {
        const NamedFile *file = fileset_at(pass->feedback, i);
        validator_call_add_file(call, file->name, (SandboxData){file->content});
    }
}

static GBytes *read_feedback(const ValidatorCall *call, const char *name)
{
    g_autofree char *path = g_strconcat("feedback/", name, NULL);
    return sandbox_read(call->sandbox, path, MAX_MESSAGE);
}

/* Scores the case by a file that holds a number, of which `full` earns the case's weight and `most` is the limit. */
static void score_by_file(const char *name, GBytes *content, double full, double most, CaseOutcome *outcome)
{
    g_autofree char *text = g_strstrip(bytes_text(content));
    g_auto(Fraction) score, bound;
    mpq_inits(score, bound, NULL);
    if (!fraction_parse(score, text)) {
        convention_blame(outcome, "wrote a score that is not a number");
        return;
    }
    double written = mpq_get_d(score);
    if (written < -most * SCORE_ROUNDING || written > most * (1 + SCORE_ROUNDING)) {
        convention_blame(outcome, "wrote %g in %s, but this case allows 0 to %g", written, name, most);
        return;
    }

    /* What is still outside the bounds is only rounding. */
    fraction_snap(bound, most);
    if (mpq_cmp(score, bound) > 0)
        mpq_set(score, bound);
    if (mpq_sgn(score) < 0)
        mpq_set_ui(score, 0, 1);
    fraction_snap(bound, full);
    mpq_div(score, score, bound);
    case_outcome_score(outcome, score);
}

static bool is_pass_fail(const Plan *plan)
{
    return plan->stop == STOP_RUN && plan->verdict_rule == VERDICT_RULE_WORST;
}

/* An accepted case scores the multiplier that the validator wrote, or its points out of the case's, or else 1. */
static void score_accepted(const ValidatorCall *call, CaseOutcome *outcome)
{
    const PlanCase *planned = trial_case(call->trial);
    g_autoptr(GBytes) multiplier = read_feedback(call, "score_multiplier.txt");
    g_autoptr(GBytes) points = read_feedback(call, "score.txt");
    g_autoptr(GBytes) next_pass = read_feedback(call, "nextpass.in");
    g_auto(Fraction) one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    bool counts = mpq_sgn(planned->weight) > 0 && !is_pass_fail(&call->trial->problem->plan);

    if (next_pass)
        convention_blame(outcome, "wrote nextpass.in, but problem.yaml lacks \"type: multi-pass\"");
    else if (planned->full_score < 0 && counts && (multiplier || points))
        convention_blame(outcome, "wrote a score, but problem.yaml lacks \"validation: custom score\"");
    else if (planned->full_score <= SMALLEST_FULL_SCORE || (!multiplier && !points))
        case_outcome_score(outcome, one);
    else if (multiplier && points)
        convention_blame(outcome, "wrote both score.txt and score_multiplier.txt, but may write only one");
    else if (multiplier)
        score_by_file("score_multiplier.txt", multiplier, 1, 1, outcome);
    else
        score_by_file("score.txt", points, planned->full_score, planned->max_score, outcome);
}

static bool exited_with(const SandboxReport *report, int status)
{
    return report->hit == SANDBOX_HIT_NOTHING && !report->signal && report->exit_code == status;
}

/* Its exit status is the verdict, and its feedback folder may hold a message and a score. */
static bool read_icpc(const ValidatorCall *call, CaseOutcome *outcome, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GBytes) message = read_feedback(call, "judgemessage.txt");
    if (message && g_bytes_get_size(message) > 0)
        convention_set_message(outcome, message);
    bool accepted = exited_with(&call->report, ICPC_ACCEPTED);
    if (!accepted && !exited_with(&call->report, ICPC_REJECTED)) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        convention_blame(outcome, "%s, but must exit with 42 or 43", failure);
        return true;
    }
    outcome->validator_meta.verdict = VERDICT_OK;
    g_autoptr(GBytes) next_pass = call->trial->pass ? read_feedback(call, "nextpass.in") : NULL;
    if (next_pass && !accepted) {
        convention_blame(outcome, "wrote nextpass.in, but exited with 43");
        return true;
    }
    if (next_pass) {
        call->trial->pass->again = call->sandbox;
        outcome->verdict = VERDICT_AC;
        return true;
    }
    if (accepted) {
        score_accepted(call, outcome);
        return true;
    }
    outcome->verdict = VERDICT_WA;
    mpq_set_ui(outcome->score, 0, 1);
    return true;
}

static void prepare_cms(ValidatorCall *call, G_GNUC_UNUSED const Meta *submission)
{
    g_strv_builder_add_many(call->arguments, "input.txt", "correct_output.txt", "user_output.txt", NULL);
    validator_call_add_file(call, "input.txt", (SandboxData){.fd = call->input});
    validator_call_add_file(call, "correct_output.txt", (SandboxData){.fd = call->answer});
    validator_call_add_file(call, "user_output.txt", (SandboxData){.fd = call->output});
}

static void prepare_manager(ValidatorCall *call, G_GNUC_UNUSED const Meta *submission)
{
    for (int i = 0; i < call->trial->problem->validator.processes; i++) {
        g_autofree char *from = g_strdup_printf(MANAGER_FIFOS "%d/out", i),
                        *to = g_strdup_printf(MANAGER_FIFOS "%d/in", i);
        g_strv_builder_add_many(call->arguments, from, to, NULL);
    }
    validator_call_add_file(call, "input.txt", (SandboxData){.fd = call->input});
}

static void translate_cms_message(CaseOutcome *outcome)
{
    static const char *const STOCK[][2] = {{"translate:success", "Output is correct"},
                                           {"translate:partial", "Output is partially correct"},
                                           {"translate:wrong", "Output is not correct"}};
    for (size_t i = 0; i < G_N_ELEMENTS(STOCK); i++) {
        if (outcome->message && g_str_has_prefix(outcome->message, STOCK[i][0])) {
            g_autofree char *said = outcome->message;
            outcome->message = g_strconcat(STOCK[i][1], said + strlen(STOCK[i][0]), NULL);
        }
    }
}

/* It prints the score. With the flags "threshold N" it prints a cost, and any above 0 and up to N solves the case. */
static bool read_cms(const ValidatorCall *call, CaseOutcome *outcome, GError **error)
{
    translate_cms_message(outcome);
    GStrv flags = trial_case(call->trial)->flags;
    if (!flags || g_strcmp0(flags[0], CMS_THRESHOLD) != 0 || !flags[1] || outcome->validator_meta.verdict != VERDICT_OK)
        return read_omegaup(call, outcome, error);
    double cost = 0;
    bool is_number = false;
    if (!capture_rewind(call->capture, error) || !validate_read_number(call->capture, &cost, &is_number, error))
        return false;
    g_auto(Fraction) score;
    mpq_init(score);
    mpq_set_ui(score, cost > 0 && cost <= g_ascii_strtod(flags[1], NULL), 1);
    if (is_number)
        case_outcome_score(outcome, score);
    else
        convention_blame(outcome, "printed no score");
    return true;
}

static void prepare_terry(ValidatorCall *call, G_GNUC_UNUSED const Meta *submission)
{
    g_strv_builder_add_many(call->arguments, "input.txt", "output.txt", NULL);
    validator_call_add_file(call, "input.txt", (SandboxData){.fd = call->input});
    validator_call_add_file(call, "output.txt", (SandboxData){.fd = call->output});
}

/* An input has several parts, which Terry calls cases. The first that is not right gives the message. */
static void tell_of_first_mistake(const json_t *answer, CaseOutcome *outcome)
{
    const json_t *marks = json_object_get(json_object_get(answer, "feedback"), "cases");
    const json_t *readings = json_object_get(json_object_get(answer, "validation"), "cases");
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const json_t *mark = json_array_get(marks, i), *reading = json_array_get(readings, i);
        if (json_is_true(json_object_get(mark, "correct")))
            continue;
        const char *why = json_string_value(json_object_get(mark, "message"));
        const char *status = json_string_value(json_object_get(reading, "status"));
        if (status && !g_str_equal(status, "parsed"))
            why = json_string_value(json_object_get(reading, "message")) ?: status;
        g_autofree char *text = g_strdup_printf("Case #%zu: %s", i + 1, why ?: "wrong");
        g_autoptr(GBytes) said = g_bytes_new(text, strlen(text));
        convention_set_message(outcome, said);
        return;
    }
}

/* It prints a JSON object, with the score and with what it found in each part. */
static bool read_terry(const ValidatorCall *call, CaseOutcome *outcome, GError **error)
{
    if (outcome->validator_meta.verdict != VERDICT_OK) {
        g_autofree char *failure = command_failure_text(&outcome->validator_meta);
        convention_blame(outcome, "%s", failure);
        return true;
    }
    g_autoptr(GBytes) printed = capture_get(call->capture, error);
    if (!printed)
        return false;

    /* Its messages quote the submission's output, which may have a NUL. */
    g_autoptr(json_t) answer = json_loadb(g_bytes_get_data(printed, NULL) ?: "", g_bytes_get_size(printed),
                                          JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *number = json_object_get(answer, "score");
    if (!json_is_number(number)) {
        convention_blame(outcome, "printed no JSON object with a number as its \"score\"");
        return true;
    }
    double share = json_number_value(number);
    if (share < -SCORE_ROUNDING || share > 1 + SCORE_ROUNDING) {
        convention_blame(outcome, "printed the score %g, but it must be from 0 to 1", share);
        return true;
    }
    g_auto(Fraction) score;
    mpq_init(score);
    fraction_snap(score, CLAMP(share, 0, 1));
    case_outcome_score(outcome, score);
    tell_of_first_mistake(answer, outcome);
    return true;
}

static void prepare_dmoj(ValidatorCall *call, const Meta *submission)
{
    prepare_cms(call, submission);
    char points[G_ASCII_DTOSTR_BUF_SIZE];
    g_strv_builder_add(call->arguments,
                       g_ascii_dtostr(points, sizeof points, MAX(trial_case(call->trial)->full_score, 0)));
    if (!call->trial->source)
        return;
    g_strv_builder_add(call->arguments, "source");
    validator_call_add_file(call, "source", (SandboxData){.bytes = call->trial->source});
}

static const Convention CONVENTIONS[VALIDATOR_KIND_COUNT] = {
    [VALIDATOR_CUSTOM] = {prepare_omegaup, read_omegaup},
    [VALIDATOR_ICPC_CUSTOM] = {prepare_icpc, read_icpc},
    [VALIDATOR_ICPC_INTERACTIVE] = {prepare_icpc, read_icpc},
    [VALIDATOR_TESTLIB] = {testlib_prepare, testlib_read, .takes_output_file = true},
    [VALIDATOR_TESTLIB_INTERACTIVE] = {testlib_prepare, testlib_read, .leaves_file = TESTLIB_OUTPUT},
    [VALIDATOR_CMS] = {prepare_cms, read_cms, .takes_output_file = true},
    [VALIDATOR_CMS_MANAGER] = {prepare_manager, read_cms},
    [VALIDATOR_TERRY] = {prepare_terry, read_terry, .takes_output_file = true},
    [VALIDATOR_DMOJ] = {prepare_dmoj, read_omegaup, .takes_output_file = true},
};

const Convention *convention_for(ValidatorKind kind)
{
    return CONVENTIONS[kind].read ? &CONVENTIONS[kind] : NULL;
}
