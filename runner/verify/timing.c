/* How much time each solution needs, and what that says of the time limit. */
#include <math.h>

#include "grader/base/units.h"
#include "grader/score/result.h"
#include "runner/prepare/prepare_run.h"
#include "runner/verify/verify.h"

static double limit_of(const Verification *verification)
{
    return (double)verification->problem->limits.time / G_USEC_PER_SEC;
}

static bool is_expected(const SolutionCheck *check, Verdict verdict)
{
    return check->solution->verdicts == VERDICT_BIT(verdict) && !check->solution->untimed;
}

static bool is_skipped(const json_t *one)
{
    return json_is_true(json_object_get(one, "skipped"));
}

static bool is_finished(const json_t *one)
{
    return !is_skipped(one) && result_verdict(one) != VERDICT_TLE;
}

/* Takes in the cases of a result under `limit`. Returns whether one of them passed that. */
static bool measure(SolutionCheck *check, const json_t *result, double limit)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    bool ran_out = false;
    check->needs_more = cases->len == 0;
    for (guint i = 0; i < cases->len; i++) {
        const json_t *one = cases->pdata[i];
        double time = json_number_value(json_object_get(json_object_get(one, "meta"), "time"));
        if (is_finished(one))
            check->needs = fmax(check->needs, time / check->time_factor);
        else
            check->needs_more = true;
        ran_out |= !is_finished(one) && !is_skipped(one);
    }
    if (ran_out)
        check->needs = fmax(check->needs, limit);
    return ran_out;
}

bool timing_begin(SolutionCheck *check, const Verification *verification)
{
    bool ran_out = measure(check, check->result, limit_of(verification));
    return ran_out && (is_expected(check, VERDICT_AC) || is_expected(check, VERDICT_TLE));
}

Problem *timing_problem(const SolutionCheck *check, const Verification *verification, GError **error)
{
    Problem *problem = verification_problem(verification, error);
    if (!problem)
        return NULL;
    g_autoptr(GPtrArray) cases = result_cases(check->result);
    g_autofree bool *unfinished = g_new(bool, cases->len);
    for (guint i = 0; i < cases->len; i++)
        unfinished[i] = !is_finished(cases->pdata[i]);
    problem_narrow(problem, unfinished);
    problem->plan.stop = STOP_RUN; /* one case past the margin settles it */
    problem->limits.time = llround((double)problem->limits.time * verification->package->slow_margin);
    problem->limits.overall_wall_time = 0;
    return problem;
}

void timing_finish(SolutionCheck *check, const json_t *result, const Verification *verification)
{
    double limit = limit_of(verification);
    check->needs = 0;
    measure(check, check->result, 0);
    measure(check, result, limit * verification->package->slow_margin);
    if (check->needs_more) {
        check->needs = fmax(check->needs, limit);
        return;
    }
    double times = check->needs / limit;
    if (is_expected(check, VERDICT_AC))
        check_add_note(check, "With more time, it takes %.0f%% of the limit.", 100 * times);
    else if (check->status == CHECK_PASSED)
        check_add_note(check,
                       "It is barely too slow: it takes %.0f%% of the time limit, and may pass on a faster machine.",
                       100 * times);
}

/* The accepted solution that needs most, apart from those with this suffix; or NULL. */
static const SolutionCheck *slowest_accepted(const Verification *verification, const char *but)
{
    const SolutionCheck *slowest = NULL;
    for (size_t i = 0; i < verification->count; i++) {
        const SolutionCheck *check = &verification->checks[i];
        Verdict verdict = check->result ? result_verdict(check->result) : VERDICT_JE;
        if (!is_expected(check, VERDICT_AC) || (verdict != VERDICT_AC && verdict != VERDICT_TLE))
            continue;
        if (g_strcmp0(languages_lookup(verification->languages, check->solution->language)->suffix, but) == 0)
            continue;
        if (!slowest || check->needs > slowest->needs)
            slowest = check;
    }
    return slowest;
}

/* One that stopped early for another cause tells nothing of its speed. */
static const SolutionCheck *fastest_too_slow(const Verification *verification)
{
    const SolutionCheck *fastest = NULL;
    for (size_t i = 0; i < verification->count; i++) {
        const SolutionCheck *check = &verification->checks[i];
        if (!check->result || !is_expected(check, VERDICT_TLE))
            continue;
        if (check->needs_more && check->needs < limit_of(verification))
            continue;
        if (!fastest || check->needs < fastest->needs)
            fastest = check;
    }
    return fastest;
}

static char *need_text(const SolutionCheck *check)
{
    return g_strdup_printf("%s%.3fs (%s)", check->needs_more ? "more than " : "", check->needs, check->solution->name);
}

static char *separation(const SolutionCheck *accepted, const SolutionCheck *slow)
{
    g_autofree char *low = need_text(accepted);
    g_autofree char *high = need_text(slow);
    if (!accepted->needs_more && accepted->needs < slow->needs)
        return g_strdup_printf("Any from %s to %s separates the accepted from the too slow.", low, high);
    return g_strdup_printf("None %s the accepted, which need %s, from the too slow, which need %s.",
                           slow->needs_more ? "is known to separate" : "separates", low, high);
}

static char *lone_language(const Verification *verification, const SolutionCheck *slowest)
{
    const Language *language = languages_lookup(verification->languages, slowest->solution->language);
    const SolutionCheck *other = slowest_accepted(verification, language->suffix);
    if (!other)
        return g_strdup_printf("%s alone sets it, as no accepted solution in another language ran.", language->name);
    gint64 without = prepare_derive_limit(verification->package, other->needs);
    if (without >= verification->problem->limits.time)
        return NULL;
    g_autofree char *text = duration_text(without);
    return g_strdup_printf("%s alone sets it. The other languages would give %s.", language->name, text);
}

GStrv timing_remarks(const Verification *verification)
{
    g_autoptr(GStrvBuilder) remarks = g_strv_builder_new();
    const VerifyChoice *choice = verification->choice;
    const SolutionCheck *accepted = choice->cases ? NULL : slowest_accepted(verification, NULL);
    const SolutionCheck *slow = fastest_too_slow(verification);
    g_autofree char *range = accepted && slow ? separation(accepted, slow) : NULL;
    if (range)
        g_strv_builder_add(remarks, range);
    bool is_derived = accepted && verification->package->derives_time && !choice->solutions;
    g_autofree char *alone = is_derived ? lone_language(verification, accepted) : NULL;
    if (alone)
        g_strv_builder_add(remarks, alone);
    return g_strv_builder_end(remarks);
}
