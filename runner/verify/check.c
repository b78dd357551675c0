/* Whether one result is what its solution's author expects, and what to say about it. */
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

/* The line of a compiler's or a program's messages that says most: the first with "error", or else the last. */
static char *telling_line(const char *text)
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
        detail = telling_line(said);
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
    double used = result_slowest(check->result) * G_USEC_PER_SEC / (double)problem->limits.time;
    if (verdict >= VERDICT_WA && used > THIN_MARGIN && used <= 1)
        return g_strdup_printf("It takes %.0f%% of the time limit, and may be over it on a slower machine.",
                               used * 100);
    return NULL;
}

void check_settle(SolutionCheck *check, json_t *result, const Problem *problem)
{
    g_auto(Fraction) score;
    mpq_init(score);
    result_score(result, score);
    bool agrees =
        verdict_agrees(check->solution, result_verdict(result)) && score_agrees(check->solution, mpq_get_d(score));
    check->result = json_incref(result);
    check->status = agrees ? CHECK_PASSED : CHECK_FAILED;
    check->note = agrees ? find_warning(check, problem) : explain_failure(check, score);
}

bool check_needs_every_case(const SolutionCheck *check)
{
    return check->status == CHECK_FAILED && (check->solution->tolerated & VERDICT_BIT(result_verdict(check->result)));
}

void check_settle_by_cases(SolutionCheck *check, json_t *result)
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
