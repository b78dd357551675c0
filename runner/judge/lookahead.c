/* Threads that run a submission's later cases while its earlier ones are still running. */
#include "runner/judge/lookahead.h"

/* A submission that is done within this time does not repay a second sandbox. */
#define HEAD_START (15 * G_TIME_SPAN_MILLISECOND)
#define PULSE_TIME (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    bool running;
    CaseOutcome *outcome; /* once it is ready */
} CaseAhead;

struct Lookahead {
    JobGrading *grading;
    CaseRunner run;
    GPtrArray *threads;
    gint64 began; /* monotonic, in microseconds */

    GMutex lock; /* guards all that follows */
    GCond changed;
    CaseAhead *cases;
    Tally *known;  /* the verdicts so far, in any order, to tell which cases the stop rule will skip */
    size_t wanted; /* the case that the job's thread is at */
    size_t next;   /* the first that nobody has begun */
    bool closing;
    bool troubled; /* a thread met a fault, so no more are started */
};

/* One case that is run before its turn. */
typedef struct {
    Lookahead *ahead;
    size_t index;
    Pulse pulse; /* the job's, if this is the job's thread */
} EarlyCase;

/* An exercise's unit tests share their suite's report, so they run only in order. A twin is seldom run at all. */
static bool can_run_early(const Lookahead *ahead, size_t index)
{
    const Job *job = ahead->grading->job;
    if (job->problem->exercise && job->problem->setups[index].suite)
        return false;
    if (job->problem->plan.cases[index].twin_distance > 0)
        return false;
    return !ahead->closing && index >= ahead->wanted && tally_needs(ahead->known, index);
}

/* Moves `next` to a case that is worth beginning, if there is one. The lock is held. */
static bool find_next(Lookahead *ahead)
{
    size_t count = ahead->grading->job->problem->plan.case_count;
    while (ahead->next < count && !can_run_early(ahead, ahead->next))
        ahead->next++;
    return ahead->next < count;
}

/* The lock is held. */
static void note_verdict(Lookahead *ahead, size_t index, const CaseOutcome *outcome)
{
    if (tally_outcome(ahead->known, index))
        return;
    g_auto(CaseOutcome) copy;
    case_outcome_init(&copy);
    copy.verdict = outcome->verdict;
    copy.validator_meta = outcome->validator_meta;
    tally_add(ahead->known, index, &copy);
}

static bool is_still_wanted(void *data)
{
    const EarlyCase *early = data;
    if (early->pulse.tick && !early->pulse.tick(early->pulse.data))
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&early->ahead->lock);
    return can_run_early(early->ahead, early->index);
}

static void outcome_free(CaseOutcome *outcome)
{
    case_outcome_clear(outcome);
    g_free(outcome);
}

/* Runs the case `next`. The lock is held before and after, but not meanwhile. */
static void run_next(Lookahead *ahead, Judge *judge, Pulse pulse)
{
    const Job *job = ahead->grading->job;
    EarlyCase early = {ahead, ahead->next++, pulse};
    CaseAhead *slot = &ahead->cases[early.index];
    slot->running = true;
    g_mutex_unlock(&ahead->lock);

    JobGrading grading = {.judge = judge, .job = job, .program = ahead->grading->program};
    Trial trial = {job->problem, early.index, job->language, NULL, {is_still_wanted, &early}, .source = job->source};
    CaseOutcome *outcome = g_new(CaseOutcome, 1);
    case_outcome_init(outcome);
    if (!ahead->run(&grading, &trial, outcome, NULL) || !checker_check(judge->checker, job->problem, NULL))
        g_clear_pointer(&outcome, outcome_free);

    g_mutex_lock(&ahead->lock);
    if (outcome)
        note_verdict(ahead, early.index, outcome);
    else if (can_run_early(ahead, early.index))
        ahead->troubled = true;
    *slot = (CaseAhead){.outcome = outcome};
    g_cond_broadcast(&ahead->changed);
}

static bool has_work_after_head_start(Lookahead *ahead)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ahead->lock);
    while (!ahead->closing && g_cond_wait_until(&ahead->changed, &ahead->lock, ahead->began + HEAD_START))
        continue;
    return find_next(ahead);
}

static Judge *prepare_judge(const JobGrading *grading)
{
    g_autoptr(Judge) judge = judge_new(grading->judge->settings, grading->judge->languages, NULL);
    if (!judge || !program_enter(grading->program, judge->sandbox, NULL))
        return NULL;
    if (!checker_load(judge->checker, grading->job->problem, NULL, (Pulse){0}, NULL))
        return NULL;
    return g_steal_pointer(&judge);
}

/* It gives its runner back as soon as the pool is short of one. */
static void *assist(void *data)
{
    Lookahead *ahead = data;
    int *spare = ahead->grading->job->spare_runners;
    if (has_work_after_head_start(ahead)) {
        g_autoptr(Judge) judge = prepare_judge(ahead->grading);
        g_mutex_lock(&ahead->lock);
        ahead->troubled |= !judge;
        while (!ahead->troubled && g_atomic_int_get(spare) >= 0 && find_next(ahead))
            run_next(ahead, judge, (Pulse){0});
        g_mutex_unlock(&ahead->lock);
    }
    g_atomic_int_inc(spare);
    return NULL;
}

static bool borrow_runner(int *spare)
{
    int count = g_atomic_int_get(spare);
    return count > 0 && g_atomic_int_compare_and_exchange(spare, count, count - 1);
}

/* At most one thread for each case that is left. The lock is held. */
static void recruit(Lookahead *ahead)
{
    const JobGrading *grading = ahead->grading;
    const Job *job = grading->job;
    if (!job->spare_runners || !grading->program || grading->interactive || grading->artifacts || job->outputs_to_make)
        return;
    if (ahead->troubled || !find_next(ahead))
        return;
    for (size_t i = ahead->next; i < job->problem->plan.case_count && borrow_runner(job->spare_runners); i++)
        g_ptr_array_add(ahead->threads, g_thread_new("cases", assist, ahead));
}

Lookahead *lookahead_new(JobGrading *grading, CaseRunner run)
{
    const Job *job = grading->job;
    const Plan *plan = &job->problem->plan;
    Lookahead *ahead = g_new(Lookahead, 1);
    *ahead = (Lookahead){.grading = grading,
                         .run = run,
                         .threads = g_ptr_array_new(),
                         .began = g_get_monotonic_time(),
                         .cases = g_new0(CaseAhead, plan->case_count),
                         .known = tally_new(plan, job->max_score, job->score_mode)};
    g_mutex_init(&ahead->lock);
    g_cond_init(&ahead->changed);
    for (size_t i = 0; i < plan->case_count; i++) {
        const CaseOutcome *kept = tally_outcome(grading->tally, i);
        if (kept)
            note_verdict(ahead, i, kept);
    }
    return ahead;
}

void lookahead_free(Lookahead *ahead)
{
    g_mutex_lock(&ahead->lock);
    ahead->closing = true;
    g_cond_broadcast(&ahead->changed);
    g_mutex_unlock(&ahead->lock);
    for (guint i = 0; i < ahead->threads->len; i++)
        g_thread_join(ahead->threads->pdata[i]);
    g_ptr_array_unref(ahead->threads);
    for (size_t i = 0; i < ahead->grading->job->problem->plan.case_count; i++)
        g_clear_pointer(&ahead->cases[i].outcome, outcome_free);
    g_free(ahead->cases);
    tally_free(ahead->known);
    g_cond_clear(&ahead->changed);
    g_mutex_clear(&ahead->lock);
    g_free(ahead);
}

/* The outcome of a case that was run early; NULL if it is the caller's to run. While another thread is running it,
 * this one runs later cases. */
static CaseOutcome *await_case(Lookahead *ahead, const Trial *trial)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ahead->lock);
    CaseAhead *slot = &ahead->cases[trial->index];
    ahead->wanted = trial->index;
    ahead->next = MAX(ahead->next, trial->index + 1);
    recruit(ahead);
    while (slot->running && trial->pulse.tick(trial->pulse.data)) {
        if (!ahead->troubled && find_next(ahead))
            run_next(ahead, ahead->grading->judge, trial->pulse);
        else
            g_cond_wait_until(&ahead->changed, &ahead->lock, g_get_monotonic_time() + PULSE_TIME);
    }
    return g_steal_pointer(&slot->outcome);
}

bool lookahead_take(Lookahead *ahead, const Trial *trial, CaseOutcome *outcome, GError **error)
{
    g_autofree CaseOutcome *ready = await_case(ahead, trial);
    if (ready) {
        case_outcome_clear(outcome);
        *outcome = *ready;
        return true;
    }
    if (!ahead->run(ahead->grading, trial, outcome, error))
        return false;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ahead->lock);
    note_verdict(ahead, trial->index, outcome);
    return true;
}
