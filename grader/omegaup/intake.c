/* Accepting sources from the frontend. A thread takes all that have arrived in one transaction, and waits for no row's
 * lock. If that fails, other threads take each alone, so that one that is at fault holds up no other. */
#include "grader/omegaup/intake.h"

#include "grader/core/submit.h"
#include "grader/omegaup/folders.h"
#include "grader/omegaup/load.h"

#define MOST_TOGETHER 32
#define TOGETHER_THREADS 2 /* more would each find fewer to take */
#define ALONE_THREADS 8

/* Less than PHP waits, so that it hears a refusal instead of guessing at one. */
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

struct Intake {
    Site *site;
    Loader *loader;
    GAsyncQueue *arrivals;
    GThreadPool *together, *alone;
};

typedef struct {
    gint64 id;
    gint64 deadline; /* monotonic, in microseconds */
    GBytes *source;
    CoreDone done;
    void *done_data;
    GError *error;
} Arrival;

typedef struct {
    const Site *site;
    Arrival **arrivals;
    guint count;
    bool wait; /* for a row's lock */
} IntakeWork;

static bool add_source(const Site *site, FileBatch *files, const Arrival *arrival, const LockedRow *row, GError **error)
{
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "MySQL has no run %" G_GINT64_FORMAT ". Commit its rows first.",
                    arrival->id);
    gint64 limit = load_source_limit(site, row->language);
    if (g_bytes_get_size(arrival->source) > (size_t)limit)
        return request_too_big("The source", limit, error);
    return folders_add_source(site->config, files, row->guid, arrival->source, error);
}

/* A repeated request finds the row past `uploading`, and leaves it there. */
static bool accept_runs(Sql *sql, void *data, GError **error)
{
    const IntakeWork *work = data;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < work->count; i++)
        g_array_append_val(ids, work->arrivals[i]->id);
    g_autoptr(GPtrArray) rows = tables_lock(sql, ids, work->wait);

    g_autoptr(FileBatch) files = file_batch_new();
    g_autoptr(GArray) uploading = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < work->count; i++) {
        const LockedRow *row = rows->pdata[i];
        if (!add_source(work->site, files, work->arrivals[i], row, error))
            return false;
        if (row->status == ROW_UPLOADING)
            g_array_append_val(uploading, work->arrivals[i]->id);
    }
    if (!file_batch_commit(files, error))
        return false;
    tables_mark(sql, uploading, ROW_NEW);
    return true;
}

static void reply(void *data)
{
    g_autofree Arrival *arrival = data;
    g_autoptr(GError) error = arrival->error;
    g_bytes_unref(arrival->source);
    if (error)
        g_message("omegaUp's run %" G_GINT64_FORMAT " was refused: %s", arrival->id, error->message);
    arrival->done(0, error, arrival->done_data);
}

static void conclude(Intake *intake, Arrival *arrival)
{
    /* A commit that went unanswered may have happened. The loader finds out, and meanwhile says why it cannot. */
    if (!arrival->error || error_code(arrival->error) == ERROR_UNREACHABLE)
        loader_add(intake->loader, arrival->id);
    core_post(intake->site->core, reply, arrival);
}

static bool is_in_time(Arrival *arrival)
{
    if (g_get_monotonic_time() > arrival->deadline)
        return fail(&arrival->error, ERROR_BUSY, "MySQL is too slow to take the run now. Submit it again.");
    return true;
}

static void take_alone(void *item, void *data)
{
    Arrival *arrival = item;
    Intake *intake = data;
    IntakeWork work = {intake->site, &arrival, 1, .wait = true};
    if (is_in_time(arrival))
        sql_transact(intake->site->database, accept_runs, &work, &arrival->error);
    conclude(intake, arrival);
}

/* Returns how many it has put in `arrivals`. */
static guint gather(Intake *intake, Arrival *arrivals[MOST_TOGETHER])
{
    guint count = 0;
    while (count < MOST_TOGETHER) {
        Arrival *arrival = g_async_queue_try_pop(intake->arrivals);
        if (!arrival)
            break;
        if (is_in_time(arrival))
            arrivals[count++] = arrival;
        else
            conclude(intake, arrival);
    }
    return count;
}

/* It is called once for each arrival, so most calls find that an earlier one has taken theirs. */
static void take_together(void *unused, void *data)
{
    Intake *intake = data;
    Arrival *arrivals[MOST_TOGETHER];
    IntakeWork work = {intake->site, arrivals, gather(intake, arrivals), .wait = false};
    if (work.count == 0)
        return;
    g_autoptr(GError) error = NULL;
    sql_transact(intake->site->database, accept_runs, &work, &error);
    for (guint i = 0; i < work.count; i++) {
        if (error && error_code(error) != ERROR_UNREACHABLE) {
            g_thread_pool_push(intake->alone, arrivals[i], NULL);
            continue;
        }
        arrivals[i]->error = error ? g_error_copy(error) : NULL;
        conclude(intake, arrivals[i]);
    }
}

void intake_submit(Intake *intake, gint64 id, GBytes *source, CoreDone done, void *done_data)
{
    Arrival *arrival = g_new(Arrival, 1);
    *arrival = (Arrival){id, g_get_monotonic_time() + PATIENCE, g_bytes_ref(source), done, done_data};
    if (!core_has_room(intake->site->core, &arrival->error)) {
        reply(arrival);
        return;
    }
    g_async_queue_push(intake->arrivals, arrival);
    g_thread_pool_push(intake->together, intake, NULL);
}

Intake *intake_new(Site *site, Loader *loader)
{
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){
        .site = site,
        .loader = loader,
        .arrivals = g_async_queue_new(),
        .together = g_thread_pool_new(take_together, intake, TOGETHER_THREADS, FALSE, NULL),
        .alone = g_thread_pool_new(take_alone, intake, ALONE_THREADS, FALSE, NULL),
    };
    return intake;
}

void intake_free(Intake *intake)
{
    g_thread_pool_free(intake->together, FALSE, TRUE);
    g_thread_pool_free(intake->alone, FALSE, TRUE);
    g_async_queue_unref(intake->arrivals);
    g_free(intake);
}
