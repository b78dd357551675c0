/* Deriving a time limit, and the cases' points. */
#include "runner/prepare/prepare_run.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/judge/generator.h"
#include "runner/judge/pool.h"
#include "runner/prepare/solution_job.h"

/* More points than any case is worth, so that a checker's points show as a part of them. */
#define POINTS_SCALE 1000000000

/* What an accepted solution may take on one case while there is no limit yet. */
#define TIMING_LIMIT ((gint64)30 * G_USEC_PER_SEC)

bool prepare_can_time(const Solution *solution, const Languages *languages)
{
    if (solution->verdicts != VERDICT_BIT(VERDICT_AC) || solution->obstacle || solution->untimed)
        return false;
    return languages_find(languages, solution->language, NULL) != NULL;
}

typedef struct {
    const Package *package;
    const Languages *languages;
    double slowest; /* seconds on one case, among the solutions that got AC; negative until one has */
    char *failure;  /* what became of one that did not */
    bool faulted;   /* one got JE, which says nothing about its speed */
} Timing;

static void note_time(void *tag, const Outcome *outcome, void *data)
{
    Timing *timing = data;
    Verdict verdict = result_verdict(outcome->result);
    if (verdict == VERDICT_AC) {
        const LanguageRules *rules = &timing->package->manifest->language_rules;
        double factor = languages_time_factor(timing->languages, rules, ((const Solution *)tag)->language);
        timing->slowest = fmax(timing->slowest, result_slowest(outcome->result) / factor);
        return;
    }
    const char *file = ((const Solution *)tag)->file;
    const char *reason = json_string_value(json_object_get(outcome->result, "judge_error"));
    if (verdict == VERDICT_JE)
        timing->faulted = true;
    else
        package_warn(timing->package, "%s gets %s, so the derived time limit leaves it out. See `gradefs verify`.",
                     file, verdict_name(verdict));
    if (!timing->failure || verdict == VERDICT_JE) {
        g_free(timing->failure);
        timing->failure =
            g_strdup_printf("%s gets %s. %s%s", file, verdict_name(verdict), reason ?: "", reason ? "\n" : "");
    }
}

static bool time_solutions(const Package *package, const Solutions *solutions, const Languages *languages,
                           Problem *problem, Timing *timing, GError **error)
{
    g_auto(Fraction) one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    g_autoptr(Pool) pool = pool_new(package->settings, languages, note_time, timing, error);
    if (!pool)
        return false;
    for (guint i = 0; i < solutions->list->len; i++) {
        Solution *solution = solutions->list->pdata[i];
        if (!prepare_can_time(solution, languages))
            continue;
        g_auto(Job) job = {.problem = problem, .language = solution->language, .max_score = one};
        if (!solution_job_read(&job, package, solution->file, error))
            return false;
        pool_add(pool, &job, solution);
    }
    pool_finish(pool);
    return true;
}

gint64 prepare_derive_limit(const Package *package, double slowest)
{
    double steps = slowest * G_USEC_PER_SEC * package->time_factor / (double)package->time_step;
    return MAX(llround(package->rounds_time_up ? ceil(steps) : steps), 1) * package->time_step;
}

bool prepare_time_limit(Package *package, const Solutions *solutions, const Languages *languages, const Stage *stage,
                        GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    problem->limits.time = TIMING_LIMIT;
    Timing timing = {.package = package, .languages = languages, .slowest = -1};
    bool timed = time_solutions(package, solutions, languages, problem, &timing, error);
    g_autofree char *failure = timing.failure;
    if (!timed)
        return false;
    if (timing.slowest < 0)
        return fail(
            error, ERROR_INVALID,
            "problem.yaml gives no time limit, and no solution in submissions/accepted/ passes on this machine to "
            "derive one from. %sAdd one that does, or \"time_limit: 2\" under \"limits:\".",
            failure ?: "");
    if (timing.faulted)
        return fail(error, ERROR_INVALID,
                    "the time limit cannot be derived, as %sTry again, or put \"time_limit: 2\" under \"limits:\".",
                    failure);
    package->manifest->limits.time = prepare_derive_limit(package, timing.slowest);
    return package_stage_settings(package, stage, error);
}

/* Weighs the case by the points that its own answer gets. If that is simply accepted, the case is left as it is. */
static bool weigh_by_answer(Judge *judge, Problem *problem, size_t index, Case *item, GError **error)
{
    problem->plan.cases[index].full_score = POINTS_SCALE;
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    if (!judge_own_answer(judge, problem, index, &outcome, error))
        return false;
    if (outcome.verdict == VERDICT_AC)
        return true;
    if (outcome.verdict != VERDICT_PA)
        return fail(error, ERROR_INVALID, "The checker gives %s to the answer of case %s itself. %s",
                    verdict_name(outcome.verdict), item->name, outcome.message ?: "");
    mpq_set_ui(item->weight, POINTS_SCALE, 1);
    mpq_mul(item->weight, item->weight, outcome.score);
    item->full_score = mpq_get_d(item->weight);
    return true;
}

bool prepare_points(Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    Manifest *manifest = package->manifest;
    guint with_points = 0;
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        if (!weigh_by_answer(judge, problem, i, item, error))
            return false;
        with_points += item->full_score > 0;
    }
    if (with_points == 0)
        return true;
    if (with_points < manifest->cases->len)
        return fail(error, ERROR_INVALID,
                    "no test has points, and the checker gives points to only some of the answers, so what the others "
                    "are worth is unknown. Give each test its points.");
    package_warn(package, "no test has points, so each is worth what the checker gives its own answer, and more than "
                          "that is VE. To set other limits, give each test its points.");
    manifest->policy = POLICY_EACH;
    manifest->verdict_rule = VERDICT_RULE_OMEGAUP;
    manifest->stop = STOP_NEVER;
    return package_stage_settings(package, stage, error);
}
