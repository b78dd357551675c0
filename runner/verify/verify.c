/* Opening a package to verify, and grading its solutions. */
#include "runner/verify/verify.h"

#include "grader/base/error.h"
#include "grader/problem/collection.h"
#include "runner/judge/pool.h"
#include "runner/prepare/prepare.h"
#include "runner/prepare/solution_job.h"

typedef struct {
    const Verification *verification;
    bool every_case; /* the second round, in which no failure stops a run */
    void (*step)(void *data);
    void *data;
} VerifyRound;

static char *problem_name(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return package_alias(base_name(whole)) ?: g_strdup(base_name(whole));
}

static char *compare_weights(const Solutions *solutions, const Plan *plan)
{
    g_auto(Fraction) total;
    mpq_init(total);
    for (size_t i = 0; i < plan->case_count; i++)
        mpq_add(total, total, plan->cases[i].weight);
    if (!solutions->has_total_weight || mpq_equal(total, solutions->total_weight))
        return NULL;
    g_autofree char *have = fraction_decimal(total), *want = fraction_decimal(solutions->total_weight);
    return g_strdup_printf("The weights add up to %s, but max_score in tests/tests.json is %s.", have, want);
}

static Solutions *read_solutions(const Package *package, const char *path, GError **error)
{
    g_autoptr(Solutions) solutions = solutions_read(package, error);
    if (solutions && solutions->list->len > 0)
        return g_steal_pointer(&solutions);
    if (solutions && package->manifest->exercise)
        fail(error, ERROR_INVALID,
             "there is no solution to check. Save yours as solutions/solution.py (in any language), or in a folder "
             "solutions/solution/.");
    else if (solutions)
        fail(error, ERROR_INVALID,
             "there are no solutions to check. List some in tests/tests.json, or put one in submissions/accepted/.");
    prepare_label_error(error, path);
    return NULL;
}

Verification *verification_open(const char *path, const Settings *settings, const Languages *languages, GError **error)
{
    g_autoptr(Verification) self = g_new0(Verification, 1);
    g_autofree char *store = prepare_cache_store(settings);
    self->name = problem_name(path);
    self->languages = languages;
    self->package = prepare_open(path, path, settings, languages, store, error);
    if (!self->package)
        return NULL;
    self->solutions = read_solutions(self->package, path, error);
    if (!self->solutions)
        return NULL;
    self->problem = prepare_package(self->package, path, languages, store, error);
    if (!self->problem)
        return NULL;
    self->count = self->solutions->list->len;
    self->checks = g_new0(SolutionCheck, self->count);
    for (size_t i = 0; i < self->count; i++)
        self->checks[i].solution = self->solutions->list->pdata[i];
    self->weight_mismatch = compare_weights(self->solutions, &self->problem->plan);
    return g_steal_pointer(&self);
}

void verification_free(Verification *verification)
{
    for (size_t i = 0; i < verification->count; i++) {
        json_decref(verification->checks[i].result);
        g_free(verification->checks[i].note);
    }
    g_free(verification->checks);
    g_clear_pointer(&verification->solutions, solutions_free);
    g_clear_pointer(&verification->problem, problem_unref);
    g_clear_pointer(&verification->package, package_free);
    g_free(verification->weight_mismatch);
    g_free(verification->name);
    g_free(verification);
}

static void on_outcome(void *check, const Outcome *outcome, void *data)
{
    const VerifyRound *round = data;
    if (round->every_case) {
        check_settle_by_cases(check, outcome->result);
        return;
    }
    check_settle(check, outcome->result, round->verification->problem);
    round->step(round->data);
}

/* Gives the job its language and its source or files; or notes why the solution is skipped. */
static bool take_solution(const Verification *verification, SolutionCheck *check, Job *job)
{
    const Solution *solution = check->solution;
    if (solution->obstacle) {
        check->note = g_strdup(solution->obstacle);
        return false;
    }
    g_autoptr(GError) cause = NULL;
    const Language *language = languages_find(verification->languages, solution->language, &cause);
    if (language && solution_job_read(job, verification->package, solution->file, &cause)) {
        job->language = language->id;
        return true;
    }
    if (!check->note)
        check->note = g_strdup(cause->message);
    return false;
}

static void add_job(Pool *pool, const VerifyRound *round, Problem *problem, SolutionCheck *check, const mpq_t max_score)
{
    g_auto(Job) job = {.problem = problem, .max_score = max_score};
    if (take_solution(round->verification, check, &job))
        pool_add(pool, &job, check);
    else if (!round->every_case)
        round->step(round->data);
}

bool verification_run(Verification *verification, void (*step)(void *data), void *data, GError **error)
{
    g_autoptr(Problem) unstopped = problem_open(verification->problem->folder, error);
    if (!unstopped)
        return false;
    unstopped->plan.stop = STOP_NEVER;
    VerifyRound round = {.verification = verification, .step = step, .data = data};
    g_autoptr(Pool) pool =
        pool_new(verification->package->settings, verification->languages, on_outcome, &round, error);
    if (!pool)
        return false;
    g_auto(Fraction) one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    for (size_t i = 0; i < verification->count; i++)
        add_job(pool, &round, verification->problem, &verification->checks[i], one);
    pool_finish(pool);

    /* A run ends at its first failure, which may hide the failure that the author means. */
    round.every_case = true;
    for (size_t i = 0; i < verification->count; i++)
        if (check_needs_every_case(&verification->checks[i]))
            add_job(pool, &round, unstopped, &verification->checks[i], one);
    pool_finish(pool);
    return true;
}
