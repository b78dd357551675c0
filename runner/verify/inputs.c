/* Running a package's input validators on its cases, and on the inputs that they must reject. */
#include "grader/base/error.h"
#include "runner/judge/input_check.h"
#include "runner/judge/judges.h"
#include "runner/prepare/own_program.h"
#include "runner/verify/verify.h"

/* Where each format keeps inputs that are invalid on purpose. */
static const char *const INVALID_FOLDERS[] = {"tests/invalid-cases", "data/invalid_input", "data/invalid_inputs",
                                              "data/bad", NULL};

typedef struct {
    char *name;
    char *input, *answer;    /* paths; the answer need not exist */
    const json_t *arguments; /* see Case */
    bool is_invalid;
    char *reason; /* for an invalid one: what a validator must say of it, which may be nothing */

    bool is_asked;   /* by the present validator... */
    char *complaint; /* ...which said this, if it rejected it */
    bool is_caught;  /* by any validator so far, for that reason */
} CheckedInput;

typedef struct {
    const InputValidator *validator;
    const Program *program;
    GArray *inputs; /* of CheckedInput */
    int next;       /* atomic: the first that no thread has taken */
} InputRound;

static void input_clear(void *data)
{
    CheckedInput *input = data;
    g_free(input->name);
    g_free(input->input);
    g_free(input->answer);
    g_free(input->reason);
    g_free(input->complaint);
}

static void list_cases(const Verification *verification, GArray *inputs)
{
    const Problem *problem = verification->problem;
    g_autoptr(GHashTable) cases = manifest_index(verification->package->manifest);
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        const Case *item = g_hash_table_lookup(cases, problem->plan.cases[i].name);
        if (!item)
            continue; /* a unit test, found when the version was made */
        CheckedInput input = {g_strdup(item->name), problem_case_path(problem, i, ".in"),
                              problem_case_path(problem, i, ".out"), item->input_arguments};
        g_array_append_val(inputs, input);
    }
}

static bool list_invalid(const Package *package, const char *folder, GArray *inputs, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    /* Their settings may give the validators arguments, without which an input could pass. */
    for (GStrv name = names; *name; name++)
        if (g_str_has_suffix(*name, ".yaml"))
            return true;
    for (GStrv name = names; *name; name++) {
        if (!g_str_has_suffix(*name, ".in"))
            continue;
        g_autofree char *stem = g_strndup(*name, strlen(*name) - strlen(".in"));
        g_autofree char *answer = g_strconcat(stem, ".out", NULL);
        g_autofree char *failure = g_strconcat(stem, ".expected-failure", NULL);
        CheckedInput input = {g_strdup(base_name(stem)), package_path(package, *name), package_path(package, answer),
                              .is_invalid = true, .reason = g_strstrip(package_peek(package, failure))};
        g_array_append_val(inputs, input);
    }
    return true;
}

static bool ask(Judge *judge, const InputRound *round, CheckedInput *input, GError **error)
{
    g_auto(GStrv) arguments = input_validator_arguments(round->validator, input->arguments);
    if (!arguments)
        return true;
    g_autoptr(GBytes) content = file_read(input->input, GIB, error);
    if (!content)
        return false;
    InputConvention convention = round->validator->convention;
    g_autoptr(GBytes) answer = convention == INPUT_OMEGAUP ? file_read(input->answer, GIB, NULL) : NULL;
    InputQuestion question = {input->name, arguments, {content}, {answer}};
    input->is_asked = true;
    return input_check(judge, round->program, convention, &question, &input->complaint, error);
}

static bool ask_about_some(Judge *judge, const int *stop, void *data, GError **error)
{
    InputRound *round = data;
    if (!judge_enter(judge, round->program, error))
        return false;
    while (!g_atomic_int_get(stop)) {
        guint index = (guint)g_atomic_int_add(&round->next, 1);
        if (index >= round->inputs->len)
            break;
        if (!ask(judge, round, &g_array_index(round->inputs, CheckedInput, index), error))
            return false;
    }
    return true;
}

static bool run_validator(const Verification *verification, const InputValidator *validator, GArray *inputs,
                          GError **error)
{
    Package *package = verification->package;
    if (validator->obstacle)
        return fail(error, ERROR_NOT_FOUND, "%s", validator->obstacle);
    g_auto(ProgramFiles) files = {0};
    g_autoptr(GError) cause = NULL;
    if (!own_program_find(package, validator->name, validator->language, &files, &cause))
        return fail(error, ERROR_NOT_FOUND, "%s", cause->message);
    g_autoptr(Judge) judge = judge_new(package->settings, verification->languages, error);
    if (!judge)
        return false;
    g_autoptr(Program) program = own_program_load(judge, package, verification->languages, &files, error);
    if (!program)
        return false;
    InputRound round = {validator, program, inputs};
    return judges_run(package->settings, verification->languages, inputs->len, ask_about_some, &round, error);
}

/* Takes the present validator's answers out of the inputs. */
static InputCheck sum_up(const InputValidator *validator, GArray *inputs)
{
    g_autoptr(GPtrArray) rejected = g_ptr_array_new();
    g_autofree char *said = NULL;
    guint asked = 0;
    for (guint i = 0; i < inputs->len; i++) {
        CheckedInput *input = &g_array_index(inputs, CheckedInput, i);
        g_autofree char *complaint = g_steal_pointer(&input->complaint);
        asked += input->is_asked && !input->is_invalid;
        input->is_asked = false;
        if (input->is_invalid) {
            input->is_caught |= complaint && strstr(complaint, input->reason);
        } else if (complaint) {
            g_ptr_array_add(rejected, input->name);
            said = said ?: check_telling_line(complaint);
        }
    }
    InputCheck check = {g_strdup(validator->name), rejected->len > 0 ? CHECK_FAILED : CHECK_PASSED};
    g_autofree char *names = package_name_some(rejected);
    if (rejected->len > 0)
        check.note = g_strdup_printf("It rejects the input of case %s: %s", names, said);
    else
        check.note = g_strdup_printf("It accepts %u input%s.", asked, asked == 1 ? "" : "s");
    return check;
}

/* A validator that this machine cannot run is skipped, and one that does not compile has failed. */
static bool check_with(Verification *verification, const InputValidator *validator, GArray *inputs, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool ran = run_validator(verification, validator, inputs, &cause);
    InputCheck check = sum_up(validator, inputs);
    if (!ran) {
        g_free(check.note);
        check.status = error_code(cause) == ERROR_NOT_FOUND ? CHECK_SKIPPED : CHECK_FAILED;
        g_autofree char *line = check_telling_line(cause->message);
        bool is_long = strchr(cause->message, '\n') != NULL;
        check.note = g_strconcat(is_long ? "It does not compile: " : "", line, NULL);
    }
    g_array_append_val(verification->inputs, check);
    if (ran || error_code(cause) == ERROR_NOT_FOUND || error_code(cause) == ERROR_INVALID)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Any of the validators may be the one to catch an input, so all must have run. */
static void sum_up_invalid(Verification *verification, const GArray *inputs)
{
    for (guint i = 0; i < verification->inputs->len; i++)
        if (g_array_index(verification->inputs, InputCheck, i).status != CHECK_PASSED)
            return;
    g_autoptr(GPtrArray) missed = g_ptr_array_new();
    guint count = 0;
    for (guint i = 0; i < inputs->len; i++) {
        const CheckedInput *input = &g_array_index(inputs, CheckedInput, i);
        count += input->is_invalid;
        if (input->is_invalid && !input->is_caught)
            g_ptr_array_add(missed, input->name);
    }
    if (count == 0)
        return;
    g_autofree char *names = package_name_some(missed);
    InputCheck check = {g_strdup("invalid inputs"), missed->len > 0 ? CHECK_FAILED : CHECK_PASSED};
    if (missed->len > 0)
        check.note = g_strdup_printf("No validator rejects %s, or none for the expected reason.", names);
    else
        check.note = g_strdup_printf("%u of %u are rejected.", count, count);
    g_array_append_val(verification->inputs, check);
}

bool verification_check_inputs(Verification *verification, GError **error)
{
    const GPtrArray *validators = verification->package->input_validators;
    if (validators->len == 0 || verification->choice->solutions)
        return true;
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(CheckedInput));
    g_array_set_clear_func(inputs, input_clear);
    list_cases(verification, inputs);
    for (const char *const *folder = INVALID_FOLDERS; *folder && !verification->choice->cases; folder++)
        if (!list_invalid(verification->package, *folder, inputs, error))
            return false;
    for (guint i = 0; i < validators->len; i++)
        if (!check_with(verification, validators->pdata[i], inputs, error))
            return false;
    sum_up_invalid(verification, inputs);
    return true;
}
