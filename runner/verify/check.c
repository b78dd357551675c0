/* Whether one result is what its solution's author expects, and what to say about it. */
#include <fnmatch.h>

#include "grader/score/outcome.h"
#include "grader/score/result.h"
#include "runner/verify/verify.h"

/* With a little more for the error in two doubles, so that exactly 0.001 apart matches. */
#define SCORE_TOLERANCE (0.001 + 1e-12)

/* A solution that uses this much of the time limit may be over it on another machine. */
#define THIN_MARGIN 0.8

#define WRONG (VERDICT_BIT(VERDICT_WA) | VERDICT_BIT(VERDICT_PA))

static bool score_agrees(const Solution *solution, double score)
{
    return score >= solution->least - SCORE_TOLERANCE && score <= solution->most + SCORE_TOLERANCE &&
           (!solution->partial || (score > 0 && score < 1));
}

/* omegaUp calls it a wrong answer when the validator breaks on an output, so that is what authors expect. */
static bool verdict_agrees(const Solution *solution, Verdict verdict)
{
    if (verdict == VERDICT_VE && (solution->verdicts & WRONG))
        return true;
    return verdict != VERDICT_JE && (solution->verdicts & VERDICT_BIT(verdict));
}

static const json_t *find_case(const json_t *result, Verdict verdict)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++)
        if (result_verdict(cases->pdata[i]) == verdict)
            return cases->pdata[i];
    return NULL;
}

/* The first with "error", or else the last. */
char *check_telling_line(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    GStrv line = lines;
    while (line[0] && line[1] && !strcasestr(*line, "error"))
        line++;
    return g_strndup(*line ?: "", 200);
}

/* What the judge, the compiler, the validator or the program said, in that order; or NULL. */
static const char *find_message(const json_t *result, const json_t *failed_case)
{
    const json_t *messages[] = {json_object_get(result, "judge_error"), json_object_get(result, "compile_error"),
                                json_object_get(failed_case, "message"), json_object_get(failed_case, "stderr")};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        if (messages[i])
            return json_string_value(messages[i]);
    return NULL;
}

static void append_cause(GString *note, const json_t *result, Verdict verdict)
{
    const json_t *failed = verdict == VERDICT_AC ? NULL : find_case(result, verdict);
    if (verdict == VERDICT_PA)
        failed = find_case(result, VERDICT_WA) ?: failed;
    if (failed)
        g_string_append_printf(note, ", first on case %s", json_string_value(json_object_get(failed, "name")));
    g_auto(Mismatch) mismatch = mismatch_from_json(json_object_get(failed, "mismatch"));
    const char *said = find_message(result, failed);
    g_autofree char *detail = NULL;
    if (mismatch.line)
        detail = mismatch_text(&mismatch);
    else if (said)
        detail = check_telling_line(said);
    /* A fault that quotes a compiler first says what was compiled. */
    const char *quote = verdict == VERDICT_JE && said ? strstr(said, ":\n") : NULL;
    if (quote)
        g_string_append_printf(note, ". %.*s", (int)(quote - said), said);
    g_string_append_printf(note, "%s%s", detail ? ": " : ".", detail ?: "");
}

static char *explain_failure(const SolutionCheck *check, const mpq_t score)
{
    Verdict verdict = result_verdict(check->result);
    g_autofree char *decimal = fraction_places(score, 4);
    GString *note = g_string_new(NULL);
    g_string_printf(note, "Expected %s, but it got %s with %s", check->solution->expected, verdict_name(verdict),
                    decimal);
    const Solution *solution = check->solution;
    bool states_score = solution->least > 0 || solution->most < 1;
    if (states_score && !strpbrk(solution->expected, "0123456789"))
        g_string_append_printf(note, " (not %g..%g)", solution->least, solution->most);
    append_cause(note, check->result, verdict);
    return g_string_free(note, FALSE);
}

static char *find_warning(const SolutionCheck *check, const Problem *problem)
{
    Verdict verdict = result_verdict(check->result);
    if (verdict == VERDICT_VE && check->solution->verdicts != VERDICT_BIT(VERDICT_VE)) {
        GString *note = g_string_new("Its output breaks the validator (VE), which is taken for a wrong answer");
        append_cause(note, check->result, verdict);
        return g_string_free(note, FALSE);
    }
    double used = result_slowest(check->result) * G_USEC_PER_SEC / (double)problem->limits.time / check->time_factor;
    if (verdict >= VERDICT_WA && used > THIN_MARGIN && used <= 1)
        return g_strdup_printf("It takes %.0f%% of the time limit, and may be over it on a slower machine.",
                               used * 100);
    return NULL;
}

void check_add_note(SolutionCheck *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *earlier = check->note;
    check->note = earlier ? g_strconcat(earlier, " ", sentence, NULL) : g_steal_pointer(&sentence);
}

/* On some of the cases, only a solution that must pass them all can be found wanting; or one that does not run. */
static CheckStatus status_on_some_cases(const Solution *solution, Verdict verdict)
{
    bool must_pass = solution->verdicts == VERDICT_BIT(VERDICT_AC) || solution->least == 1;
    if (must_pass)
        return verdict == VERDICT_AC ? CHECK_PASSED : CHECK_FAILED;
    if (verdict <= VERDICT_CE && !verdict_agrees(solution, verdict))
        return CHECK_FAILED;
    return CHECK_UNDECIDED;
}

void check_settle(SolutionCheck *check, json_t *result, const Verification *verification)
{
    const Solution *solution = check->solution;
    const Problem *problem = verification->problem;
    g_auto(Fraction) score;
    mpq_init(score);
    result_score(result, score);
    bool agrees = verdict_agrees(solution, result_verdict(result)) && score_agrees(solution, mpq_get_d(score));
    check->result = json_incref(result);
    check->time_factor = languages_time_factor(verification->languages, &problem->language_rules, solution->language);
    check->status = agrees ? CHECK_PASSED : CHECK_FAILED;
    if (verification->choice->cases)
        check->status = status_on_some_cases(solution, result_verdict(result));
    if (check->status == CHECK_FAILED)
        check->note = explain_failure(check, score);
    if (check->status == CHECK_PASSED)
        check->note = find_warning(check, problem);
    if (check->status == CHECK_PASSED && solution->unchecked)
        check_add_note(check, "gradefs passes over a \"%s\" that submissions.yaml gives it.", solution->unchecked);
}

static bool fails_on_the_way(const SolutionCheck *check)
{
    return check->status == CHECK_FAILED && (check->solution->tolerated & VERDICT_BIT(result_verdict(check->result)));
}

bool check_needs_every_case(const SolutionCheck *check)
{
    return fails_on_the_way(check) || (check->status == CHECK_PASSED && check->solution->by_group->len > 0);
}

bool check_names_case(const char *pattern, const char *name)
{
    g_autofree char *below = g_strconcat(pattern, ".*", NULL);
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0 || fnmatch(below, name, FNM_EXTMATCH) == 0;
}

/* How the cases go against what is expected of one group; NULL if they do not. */
static char *find_breach(const GroupExpectation *expectation, const GPtrArray *cases)
{
    bool has_required = false, has_any = false;
    for (guint i = 0; i < cases->len; i++) {
        const char *name = json_string_value(json_object_get(cases->pdata[i], "name"));
        Verdict verdict = result_verdict(cases->pdata[i]);
        if (!check_names_case(expectation->pattern, name) || json_is_true(json_object_get(cases->pdata[i], "skipped")))
            continue;
        if (!(expectation->permitted & VERDICT_BIT(verdict)))
            return g_strdup_printf("It gets %s on case %s, which submissions.yaml does not permit there.",
                                   verdict_name(verdict), name);
        has_any = true;
        has_required |= (expectation->required & VERDICT_BIT(verdict)) != 0;
    }
    if (has_required || (!has_any && expectation->required == ANY_VERDICT))
        return NULL;
    return g_strdup_printf("No case of %s gets a verdict that submissions.yaml requires there.", expectation->pattern);
}

static void settle_by_groups(SolutionCheck *check, const json_t *result)
{
    const GArray *expectations = check->solution->by_group;
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < expectations->len && check->status == CHECK_PASSED; i++) {
        char *breach = find_breach(&g_array_index(expectations, GroupExpectation, i), cases);
        if (!breach)
            continue;
        check->status = CHECK_FAILED;
        g_free(check->note);
        check->note = breach;
    }
}

static void settle_by_later_case(SolutionCheck *check, const json_t *result)
{
    const Solution *solution = check->solution;
    unsigned permitted = solution->verdicts | solution->tolerated | VERDICT_BIT(VERDICT_AC);
    const json_t *agreeing = NULL;
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        unsigned verdict = VERDICT_BIT(result_verdict(cases->pdata[i]));
        if (!(verdict & permitted))
            return;
        if (!agreeing && (verdict & solution->verdicts))
            agreeing = cases->pdata[i];
    }
    if (!agreeing)
        return;
    check->status = CHECK_PASSED;
    g_free(check->note);
    check->note = g_strdup_printf(
        "It gets %s on case %s, as expected, but a run of it gets %s.", verdict_name(result_verdict(agreeing)),
        json_string_value(json_object_get(agreeing, "name")), verdict_name(result_verdict(check->result)));
}

void check_settle_by_cases(SolutionCheck *check, json_t *result)
{
    if (fails_on_the_way(check))
        settle_by_later_case(check, result);
    settle_by_groups(check, result);
}
