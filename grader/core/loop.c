/* Posted tasks, the threads that take long work off the core's, and the time of the next deadline. */
#include "grader/core/loop.h"

#include "grader/store/store.h"

/* Several, so that a short read does not wait for a long one. */
#define READER_THREADS 4

struct CoreLoop {
    GMutex lock; /* over `posted` */
    GCond has_posted;
    GArray *posted;
    GThreadPool *worker, *readers;
    unsigned jobs_out; /* given to those threads, and not back yet */
    gint64 wake_at;    /* monotonic, in microseconds */
    bool stopping;
};

typedef struct {
    void (*run)(void *data);
    void *data;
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

void core_post(Core *core, void (*task)(void *data), void *data)
{
    CoreLoop *loop = core->loop;
    PostedTask posted = {task, data};
    g_mutex_lock(&loop->lock);
    g_array_append_val(loop->posted, posted);
    bool first = loop->posted->len == 1;
    if (first)
        g_cond_signal(&loop->has_posted);
    g_mutex_unlock(&loop->lock);
    if (first)
        g_main_context_wakeup(NULL);
}

bool loop_has_posted(Core *core)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->loop->lock);
    return core->loop->posted->len > 0;
}

void loop_run_posted(Core *core)
{
    CoreLoop *loop = core->loop;
    if (!loop_has_posted(core))
        return;
    g_mutex_lock(&loop->lock);
    g_autoptr(GArray) tasks = loop->posted;
    loop->posted = g_array_new(FALSE, FALSE, sizeof(PostedTask));
    g_mutex_unlock(&loop->lock);
    for (guint i = 0; i < tasks->len; i++) {
        const PostedTask *task = &g_array_index(tasks, PostedTask, i);
        task->run(task->data);
    }
}

bool loop_await_posted(Core *core)
{
    CoreLoop *loop = core->loop;
    if (!loop->jobs_out)
        return false;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->lock);
    while (!loop->posted->len)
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
    loop->posted = g_array_new(FALSE, FALSE, sizeof(PostedTask));
    loop->worker = g_thread_pool_new(do_job, NULL, 1, FALSE, NULL);
    loop->readers = g_thread_pool_new(do_job, NULL, READER_THREADS, FALSE, NULL);
    return loop;
}

void loop_free(CoreLoop *loop)
{
    g_thread_pool_free(loop->worker, FALSE, TRUE);
    g_thread_pool_free(loop->readers, FALSE, TRUE);
    g_array_unref(loop->posted);
    g_cond_clear(&loop->has_posted);
    g_mutex_clear(&loop->lock);
    g_free(loop);
}
