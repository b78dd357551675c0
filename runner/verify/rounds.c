/* Grading a package's solutions, each through the rounds that it needs. */
#include "runner/judge/pool.h"
#include "runner/prepare/solution_job.h"
#include "runner/verify/verify.h"

typedef struct {
    Verification *verification;
    Problem *unstopped; /* in which no failure stops a run */
    Pool *pool;
    mpq_t one;
    size_t reported; /* how many checks `done` has had */
    CheckDone done;
    void *data;
    GError *error; /* the first fault */
} VerifyRounds;

static void finish(VerifyRounds *rounds, SolutionCheck *check)
{
    const Verification *verification = rounds->verification;
    check->round = ROUND_DONE;
    while (rounds->reported < verification->count && verification->checks[rounds->reported].round == ROUND_DONE)
        rounds->done(verification, &verification->checks[rounds->reported++], rounds->data);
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
    const char *id = language_rules_stand_in(&job->problem->language_rules, solution->language);
    const Language *language = languages_find(verification->languages, id, &cause);
    if (language && solution_job_read(job, verification->package, solution->file, &cause)) {
        job->language = languages_lookup(verification->languages, solution->language)->id;
        return true;
    }
    if (!check->note)
        check->note = g_strdup(cause->message);
    return false;
}

static void begin_round(VerifyRounds *rounds, SolutionCheck *check, CheckRound round, Problem *problem)
{
    g_auto(Job) job = {.problem = problem, .max_score = rounds->one};
    check->round = round;
    if (take_solution(rounds->verification, check, &job))
        pool_add(rounds->pool, &job, check);
    else
        finish(rounds, check);
}

static void give_more_time(VerifyRounds *rounds, SolutionCheck *check)
{
    g_autoptr(Problem) problem = rounds->error ? NULL : timing_problem(check, rounds->verification, &rounds->error);
    if (problem)
        begin_round(rounds, check, ROUND_MORE_TIME, problem);
    else
        finish(rounds, check);
}

static void on_outcome(void *tag, const Outcome *outcome, void *data)
{
    VerifyRounds *rounds = data;
    const Verification *verification = rounds->verification;
    SolutionCheck *check = tag;
    if (check->round == ROUND_MORE_TIME) {
        timing_finish(check, outcome->result, verification);
        finish(rounds, check);
        return;
    }
    if (check->round == ROUND_EVERY_CASE)
        check_settle_by_cases(check, outcome->result);
    else
        check_settle(check, outcome->result, verification);

    /* A run ends at its first failure, which may hide the failure that the author means. */
    if (check->round == ROUND_USUAL && !verification->choice->cases && check_needs_every_case(check))
        begin_round(rounds, check, ROUND_EVERY_CASE, rounds->unstopped);
    else if (timing_begin(check, verification))
        give_more_time(rounds, check);
    else
        finish(rounds, check);
}

static Problem *open_unstopped(const Verification *verification, GError **error)
{
    Problem *problem = verification_problem(verification, error);
    if (!problem)
        return NULL;
    problem->plan.stop = STOP_NEVER;
    for (size_t i = 0; i < problem->plan.case_count; i++)
        problem->plan.cases[i].twin_distance = verification->problem->plan.cases[i].twin_distance;
    return problem;
}

bool verification_run(Verification *verification, CheckDone done, void *data, GError **error)
{
    if (!verification_mark_twins(verification->problem, error))
        return false;
    g_autoptr(Problem) unstopped = open_unstopped(verification, error);
    if (!unstopped)
        return false;
    VerifyRounds rounds = {.verification = verification, .unstopped = unstopped, .done = done, .data = data};
    g_autoptr(Pool) pool =
        pool_new(verification->package->settings, verification->languages, on_outcome, &rounds, error);
    if (!pool)
        return false;
    rounds.pool = pool;
    mpq_init(rounds.one);
    mpq_set_ui(rounds.one, 1, 1);
    for (size_t i = 0; i < verification->count; i++)
        begin_round(&rounds, &verification->checks[i], ROUND_USUAL, verification->problem);
    pool_finish(pool);
    mpq_clear(rounds.one);
    if (!rounds.error)
        return true;
    g_propagate_error(error, rounds.error);
    return false;
}
