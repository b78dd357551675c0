/* Posted tasks, the threads that take long work off the core's, and the time of the next deadline. */
#include "grader/core/loop.h"

#include "grader/store/store.h"

/* Several, so that a short read does not wait for a long one. */
#define READER_THREADS 4

/* A turn takes at least this many patient tasks, which together cost about as much as a commit. */
#define PATIENT_TASKS 8

struct CoreLoop {
    GMutex lock; /* over the two queues */
    GCond has_posted;
    GQueue posted, patient; /* of PostedTask */
    GThreadPool *worker, *readers;
    unsigned jobs_out; /* given to those threads, and not back yet */
    gint64 wake_at;    /* monotonic, in microseconds */
    bool stopping;
};

typedef struct {
    void (*run)(void *data);
    void *data;
    GList link;
} PostedTask;

typedef struct {
    Core *core;
    void (*work)(void *data);
    void (*then)(void *data);
    void *data;
} BackgroundJob;

typedef struct {
    Core *core;
    void (*read)(Db *db, void *data);
    void (*then)(const GError *error, void *data);
    void *data;
    GError *error;
} BackgroundRead;

/* With the lock. */
static guint count_posted(const CoreLoop *loop)
{
    return loop->posted.length + loop->patient.length;
}

static void post(CoreLoop *loop, GQueue *line, PostedTask task)
{
    PostedTask *copy = g_memdup2(&task, sizeof task);
    copy->link.data = copy;
    g_mutex_lock(&loop->lock);
    g_queue_push_tail_link(line, &copy->link);
    bool first = count_posted(loop) == 1;
    if (first)
        g_cond_signal(&loop->has_posted);
    g_mutex_unlock(&loop->lock);
    if (first)
        g_main_context_wakeup(NULL);
}

void core_post(Core *core, void (*task)(void *data), void *data)
{
    post(core->loop, &core->loop->posted, (PostedTask){task, data});
}

void core_post_patient(Core *core, void (*task)(void *data), void *data)
{
    post(core->loop, &core->loop->patient, (PostedTask){task, data});
}

bool loop_has_posted(Core *core)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->loop->lock);
    return count_posted(core->loop) > 0;
}

/* All the tasks that are not patient, and as many again that are, so that neither kind can starve the other. */
static GQueue take_turns_tasks(CoreLoop *loop)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    GQueue tasks = loop->posted;
    g_queue_init(&loop->posted);
    for (guint left = MAX(tasks.length, PATIENT_TASKS); left > 0 && loop->patient.length; left--)
        g_queue_push_tail_link(&tasks, g_queue_pop_head_link(&loop->patient));
    return tasks;
}

void loop_run_posted(Core *core)
{
    GQueue tasks = take_turns_tasks(core->loop);
    while (tasks.length) {
        g_autofree PostedTask *task = g_queue_pop_head_link(&tasks)->data;
        task->run(task->data);
    }
}

bool loop_await_posted(Core *core)
{
    CoreLoop *loop = core->loop;
    if (!loop->jobs_out)
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    while (!count_posted(loop))
        g_cond_wait(&loop->has_posted, &loop->lock);
    return true;
}

static void finish_job(void *data)
{
    g_autofree BackgroundJob *job = data;
    job->core->loop->jobs_out--;
    job->then(job->data);
}

static void do_job(void *data, void *unused)
{
    BackgroundJob *job = data;
    job->work(job->data);
    core_post(job->core, finish_job, job);
}

static void start_job(GThreadPool *pool, BackgroundJob job)
{
    job.core->loop->jobs_out++;
    g_autoptr(GError) error = NULL;
    /* The job stays in the pool's queue even so, for the next thread that can be had. */
    if (!g_thread_pool_push(pool, g_memdup2(&job, sizeof job), &error))
        g_warning("Cannot start a thread: %s", error->message);
}

void core_offload(Core *core, void (*work)(void *data), void (*then)(void *data), void *data)
{
    start_job(core->loop->worker, (BackgroundJob){core, work, then, data});
}

void core_offload_if_large(Core *core, gint64 size, void (*work)(void *data), void (*then)(void *data), void *data)
{
    if (size > SMALL_SIZE) {
        core_offload(core, work, then, data);
        return;
    }
    work(data);
    then(data);
}

static void do_read(void *data)
{
    BackgroundRead *read = data;
    g_autoptr(Db) db = store_open_read_only(read->core->settings->state, &read->error);
    if (!db)
        return;
    db_script(db, "BEGIN");
    read->read(db, read->data);
    db_commit(db, &read->error);
}

static void finish_read(void *data)
{
    g_autofree BackgroundRead *read = data;
    note_damage(read->core, read->error);
    read->then(read->error, read->data);
    g_clear_error(&read->error);
}

void core_read(Core *core, void (*read)(Db *db, void *data), void (*then)(const GError *error, void *data), void *data)
{
    BackgroundRead *asked = g_new(BackgroundRead, 1);
    *asked = (BackgroundRead){core, read, then, data};
    start_job(core->loop->readers, (BackgroundJob){core, do_read, finish_read, asked});
}

void core_wake_at(Core *core, gint64 time)
{
    core->loop->wake_at = MIN(core->loop->wake_at, time);
}

gint64 loop_wake_time(Core *core)
{
    return core->loop->wake_at;
}

void loop_forget_wake_time(Core *core)
{
    core->loop->wake_at = G_MAXINT64;
}

void core_begin_stop(Core *core)
{
    core->loop->stopping = true;
}

bool core_is_stopping(Core *core)
{
    return core->loop->stopping;
}

CoreLoop *loop_new(void)
{
    CoreLoop *loop = g_new0(CoreLoop, 1);
    g_mutex_init(&loop->lock);
    g_cond_init(&loop->has_posted);
    loop->worker = g_thread_pool_new(do_job, NULL, 1, FALSE, NULL);
    loop->readers = g_thread_pool_new(do_job, NULL, READER_THREADS, FALSE, NULL);
    return loop;
}

void loop_free(CoreLoop *loop)
{
    g_thread_pool_free(loop->worker, FALSE, TRUE);
    g_thread_pool_free(loop->readers, FALSE, TRUE);
    g_cond_clear(&loop->has_posted);
    g_mutex_clear(&loop->lock);
    g_free(loop);
}
