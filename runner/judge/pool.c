/* Judges on threads, fed from one queue. */
#include "runner/judge/pool.h"

#define JOBS_PER_SLOT 2

typedef struct {
    Job job;
    char *language, *name, *entry;
    json_t *parts;
    mpq_t max_score;
    void *tag;
    Outcome outcome;
} PoolTask;

typedef struct {
    Pool *pool;
    Judge *judge;
    GThread *thread;
} PoolSlot;

struct Pool {
    const Settings *settings;
    const Languages *languages;
    PoolDone done;
    void *data;
    GPtrArray *slots;
    guint most_slots;
    guint held;                      /* tasks added and not yet reported */
    GAsyncQueue *waiting, *finished; /* of PoolTask; the pool itself in `waiting` tells one slot to end */
    int spare;                       /* atomic: the runners, less the unfinished tasks and the runners they borrowed */
    int closing;                     /* atomic */
};

static void task_free(void *data)
{
    PoolTask *task = data;
    problem_unref(task->job.problem);
    job_release(&task->job);
    g_free(task->language);
    g_free(task->name);
    g_free(task->entry);
    json_decref(task->parts);
    mpq_clear(task->max_score);
    outcome_clear(&task->outcome);
    g_free(task);
}

static bool is_open(const char *case_name, const json_t *part, void *data)
{
    Pool *pool = data;
    return !g_atomic_int_get(&pool->closing);
}

static PoolTask *task_new(Pool *pool, const Job *job, void *tag)
{
    PoolTask *task = g_new(PoolTask, 1);
    *task =
        (PoolTask){.job = *job, .language = g_strdup(job->language), .parts = json_deep_copy(job->parts), .tag = tag};
    mpq_init(task->max_score);
    mpq_set(task->max_score, job->max_score);
    problem_ref(job->problem);
    if (job->files)
        fileset_ref(job->files);
    if (job->source)
        g_bytes_ref(job->source);
    task->name = g_strdup(job->name);
    task->entry = g_strdup(job->entry);
    task->job.name = task->name;
    task->job.entry = task->entry;
    task->job.language = task->language;
    task->job.parts = task->parts;
    task->job.max_score = task->max_score;
    task->job.progress = is_open;
    task->job.data = pool;
    task->job.spare_runners = &pool->spare;
    return task;
}

static void *slot_work(void *data)
{
    PoolSlot *slot = data;
    Pool *pool = slot->pool;
    for (void *item; (item = g_async_queue_pop(pool->waiting)) != pool;) {
        PoolTask *task = item;
        if (is_open(NULL, NULL, pool))
            task->outcome = judge_run(slot->judge, &task->job);
        g_atomic_int_inc(&pool->spare);
        g_async_queue_push(pool->finished, task);
    }
    return NULL;
}

static void slot_free(void *data)
{
    PoolSlot *slot = data;
    g_thread_join(slot->thread);
    judge_free(slot->judge);
    g_free(slot);
}

static bool add_slot(Pool *pool, GError **error)
{
    Judge *judge = judge_new(pool->settings, pool->languages, error);
    if (!judge)
        return false;
    PoolSlot *slot = g_new(PoolSlot, 1);
    *slot = (PoolSlot){.pool = pool, .judge = judge};
    slot->thread = g_thread_new("judge", slot_work, slot);
    g_ptr_array_add(pool->slots, slot);
    return true;
}

Pool *pool_new(const Settings *settings, const Languages *languages, PoolDone done, void *data, GError **error)
{
    g_autoptr(Pool) pool = g_new(Pool, 1);
    *pool = (Pool){
        .settings = settings,
        .languages = languages,
        .done = done,
        .data = data,
        .slots = g_ptr_array_new_with_free_func(slot_free),
        .most_slots = MAX(settings->runners, 1),
        .spare = MAX(settings->runners, 1),
        .waiting = g_async_queue_new(),
        .finished = g_async_queue_new_full(task_free),
    };
    if (!add_slot(pool, error))
        return NULL;
    return g_steal_pointer(&pool);
}

void pool_free(Pool *pool)
{
    g_atomic_int_set(&pool->closing, true);
    for (guint i = 0; i < pool->slots->len; i++)
        g_async_queue_push(pool->waiting, pool);
    g_ptr_array_unref(pool->slots);
    g_async_queue_unref(pool->waiting);
    g_async_queue_unref(pool->finished);
    g_free(pool);
}

/* Reports what has finished, waiting while more than `most` tasks are held. */
static void report(Pool *pool, guint most)
{
    for (;;) {
        PoolTask *task = pool->held > most ? g_async_queue_pop(pool->finished) : g_async_queue_try_pop(pool->finished);
        if (!task)
            return;
        pool->held--;
        pool->done(task->tag, &task->outcome, pool->data);
        task_free(task);
    }
}

void pool_add(Pool *pool, const Job *job, void *tag)
{
    PoolTask *task = task_new(pool, job, tag);
    report(pool, pool->most_slots * JOBS_PER_SLOT - 1);
    g_autoptr(GError) error = NULL;
    bool needs_slot = pool->held >= pool->slots->len && pool->slots->len < pool->most_slots;
    if (needs_slot && !add_slot(pool, &error)) {
        g_atomic_int_add(&pool->spare, (int)pool->slots->len - (int)pool->most_slots);
        pool->most_slots = pool->slots->len;
        g_warning("Grading goes on with %u runners: %s", pool->most_slots, error->message);
    }
    pool->held++;
    g_atomic_int_add(&pool->spare, -1);
    g_async_queue_push(pool->waiting, task);
}

void pool_finish(Pool *pool)
{
    report(pool, 0);
}
