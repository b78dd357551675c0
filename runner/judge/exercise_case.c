/* Running an exercise's input/output case, scoring it, and keeping what explains a failure. */
#include "runner/judge/exercise_case.h"

#include "grader/base/error.h"
#include "grader/base/normalise.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/score/excerpt.h"
#include "runner/judge/capture.h"
#include "runner/judge/case_run.h"
#include "runner/validate/texts.h"

/* A result keeps excerpts of this many failed cases. The visible ones run first. */
#define MAX_CASES_SHOWN 30

/* Of stderr. Python gives the cause last and Java gives it first, so both ends are kept. */
#define ERRORS_END KIB
#define MAX_LIST_SHOWN 400
#define MAX_WORD_SHOWN 40

static const CaseSetup *setup_of(const Trial *trial)
{
    return &trial->problem->setups[trial->index];
}

GStrv exercise_environment(const Exercise *exercise, const char *const *environment)
{
    GStrv copy = g_strdupv((GStrv)environment);
    return g_environ_setenv(copy, "EXERCISE_PROMPTS", exercise->keeps_prompts ? "keep" : "ignore", TRUE);
}

/* With file names as the student knows them. NULL if there is nothing. */
static char *traceback_of(GBytes *errors)
{
    if (g_bytes_get_size(errors) == 0)
        return NULL;
    g_autofree char *whole = bytes_text(errors);
    GString *text = g_string_new(whole);
    g_string_replace(text, PROGRAM_FOLDER "/", "", 0);
    if (text->len > 2 * ERRORS_END) {
        g_string_erase(text, ERRORS_END, (gssize)(text->len - 2 * ERRORS_END));
        g_string_insert(text, ERRORS_END, "\n...\n");
    }
    return g_string_free(text, FALSE);
}

bool exercise_case_run(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    Judge *judge = grading->judge;
    const Exercise *exercise = trial->problem->exercise;
    g_auto(Fd) input = trial_open(trial, ".in", error);
    if (input < 0 || !capture_empty(judge->capture, error))
        return false;
    g_auto(CaseRun) prepared = {0};
    if (!case_run_prepare(&prepared, grading->program, trial, error))
        return false;
    SandboxRun run = prepared.run;
    g_auto(GStrv) environment = exercise_environment(exercise, run.env);
    run.env = (const char *const *)environment;
    run.input.fd = input;
    run.output_fd = judge->capture;

    g_auto(SandboxReport) report = {0};
    if (!sandbox_run(judge->sandbox, &run, &report, error))
        return false;
    outcome->meta = program_meta(grading->program, &report);
    if (outcome->meta.verdict == VERDICT_RTE && !outcome->meta.signal && exercise->any_exit_status)
        outcome->meta.verdict = VERDICT_OK;
    outcome->verdict = outcome->meta.verdict;
    outcome->errors = traceback_of(report.errors);
    artifacts_add_run(grading->artifacts, "", trial_case(trial)->name, judge->capture, report.errors, &outcome->meta);
    return true;
}

/* The word that begins `before` bytes before `at`, or else the blank at `at`; NULL at the end of the text. */
static char *word_at(GBytes *text, size_t at, size_t before)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    size_t start = at - MIN(at, before);
    size_t end = at;
    while (end < size && end - at < MAX_WORD_SHOWN && !g_ascii_isspace(data[end]))
        end++;
    if (end > start)
        return text_visible(data + start, (gssize)(end - start));
    size_t rest = at;
    while (rest < size && g_ascii_isspace(data[rest]))
        rest++;
    return rest < size ? text_visible(data + at, 1) : NULL;
}

/* How much of a word lies before `at`. */
static size_t word_start(GBytes *text, size_t at)
{
    const char *data = g_bytes_get_data(text, NULL);
    size_t length = 0;
    while (length < at && length < MAX_WORD_SHOWN && !g_ascii_isspace(data[at - length - 1]))
        length++;
    return length;
}

static Mismatch describe_mismatch(GBytes *expected, GBytes *output, const TextDifference *difference)
{
    Mismatch mismatch = {0};
    excerpt_locate(output, difference->output_at, &mismatch.line, &mismatch.column);
    size_t shared = MIN(word_start(expected, difference->expected_at), word_start(output, difference->output_at));
    mismatch.expected = word_at(expected, difference->expected_at, shared);
    mismatch.output = word_at(output, difference->output_at, shared);
    return mismatch;
}

static void show_outputs(CaseOutcome *outcome, GBytes *expected, GBytes *output, const TextDifference *difference)
{
    json_object_set_new(outcome->shown, "expected", excerpt_new(expected, difference->expected_at));
    json_object_set_new(outcome->shown, "output", excerpt_new(output, difference->output_at));
    json_object_set_new(outcome->shown, "marked", json_boolean(difference->has_place));
}

/* Leaves the verdict as it is if the two agree, or if the program has already failed in another way. */
static void compare(const Exercise *exercise, GBytes *expected, GBytes *output, CaseOutcome *outcome)
{
    TextDifference difference = {0};
    g_autoptr(GError) cause = NULL;
    bool compared = texts_compare(exercise, expected, output, &difference, &cause);
    if (difference.differs)
        show_outputs(outcome, expected, output, &difference);
    if (outcome->verdict != VERDICT_OK)
        return;
    if (!compared) {
        outcome->verdict = VERDICT_VE;
        outcome->message = g_strdup(cause->message);
    } else if (difference.differs) {
        outcome->verdict = VERDICT_WA;
        if (difference.has_place)
            outcome->mismatch = describe_mismatch(expected, output, &difference);
        else
            outcome->message = g_strdup("The output does not match the expected pattern.");
    }
}

static bool compare_file(JobGrading *grading, const Trial *trial, const char *name, CaseOutcome *outcome,
                         GError **error)
{
    g_autoptr(GBytes) expected = case_read_file(trial, ".expect", name, error);
    if (!expected)
        return false;
    const Program *program = grading->program;
    g_autoptr(GBytes) written = program ? sandbox_read(grading->judge->sandbox, name, program->limits.file_size) : NULL;
    if (written) {
        /* The expected file had its line ends mended when it was installed. */
        written = normalise(g_steal_pointer(&written), NORMALISE_LINE_ENDS);
        Exercise rules = *trial->problem->exercise;
        if (rules.compare == COMPARE_ENDS_WITH) /* a file has no prompts to pass over */
            rules.compare = COMPARE_TOKEN;
        compare(&rules, expected, written, outcome);
    } else {
        outcome->verdict = VERDICT_WA;
        outcome->message = g_strdup_printf("The program did not write the file %s.", name);
        json_object_set_new(outcome->shown, "expected", excerpt_new(expected, 0));
    }
    if (outcome->verdict != VERDICT_OK)
        json_object_set_new(outcome->shown, "file", json_text(name, -1));
    return true;
}

static bool compare_all(JobGrading *grading, const Trial *trial, GBytes *output, CaseOutcome *outcome, GError **error)
{
    const CaseSetup *setup = setup_of(trial);
    if (!setup->ignores_output) {
        g_autoptr(GBytes) expected = case_read_file(trial, ".out", NULL, error);
        if (!expected)
            return false;
        compare(trial->problem->exercise, expected, output, outcome);
    }
    for (GStrv name = setup->expect; name && *name && outcome->verdict == VERDICT_OK; name++)
        if (!compare_file(grading, trial, *name, outcome, error))
            return false;
    return true;
}

/* As one would type them in a shell. */
static void show_words(json_t *shown, const char *key, GStrv words)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; words && *words; words++) {
        bool is_plain = **words && !strpbrk(*words, " \t\n'\"\\$*?#&;|<>()");
        g_autofree char *word = is_plain ? g_strdup(*words) : g_shell_quote(*words);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", word);
    }
    if (text->len > MAX_LIST_SHOWN)
        g_string_append(g_string_truncate(text, MAX_LIST_SHOWN), "...");
    if (text->len > 0)
        json_object_set_new(shown, key, json_text(text->str, -1));
}

static bool show_given(const Trial *trial, json_t *shown, GError **error)
{
    g_autoptr(GBytes) input = case_read_file(trial, ".in", NULL, error);
    if (!input)
        return false;
    show_words(shown, "arguments", setup_of(trial)->arguments);
    show_words(shown, "files", setup_of(trial)->files);
    json_object_set_new(shown, "input", excerpt_new(input, 0));
    return true;
}

static void show_nothing(CaseOutcome *outcome)
{
    g_clear_pointer(&outcome->shown, json_decref);
    g_clear_pointer(&outcome->errors, g_free);
}

bool exercise_case_score(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    g_autoptr(GBytes) output = fd_read_range(grading->judge->capture, 0, (size_t)outcome->meta.output_size, error);
    if (!output)
        return false;
    outcome->shown = json_object();
    if (grading->job->outputs_to_make)
        g_hash_table_insert(grading->job->outputs_to_make, trial_case(trial)->name, g_bytes_ref(output));
    else if (!compare_all(grading, trial, output, outcome, error))
        return false;

    if (outcome->verdict != VERDICT_OK)
        return show_given(trial, outcome->shown, error);
    outcome->verdict = VERDICT_AC;
    mpq_set_ui(outcome->score, 1, 1);
    show_nothing(outcome);
    return true;
}

void exercise_case_ration(JobGrading *grading, CaseOutcome *outcome)
{
    if (outcome->shown && grading->cases_shown++ >= MAX_CASES_SHOWN)
        show_nothing(outcome);
}
