/* Accepting a source from the frontend. */
#include "grader/omegaup/intake.h"

#include "grader/core/submit.h"
#include "grader/omegaup/folders.h"
#include "grader/omegaup/load.h"

#define THREADS 8

/* Less than PHP waits, so that it hears a refusal instead of guessing at one. */
#define PATIENCE (10 * G_TIME_SPAN_SECOND)

struct Intake {
    Site *site;
    Loader *loader;
    GThreadPool *threads;
};

typedef struct {
    const Site *site;
    gint64 id;
    gint64 deadline; /* monotonic, in microseconds */
    GBytes *source;
    CoreDone done;
    void *done_data;
    GError *error;
} Arrival;

/* A repeated request finds the row past `uploading`, and leaves it there. */
static bool accept_run(Sql *sql, void *data, GError **error)
{
    const Arrival *arrival = data;
    g_autoptr(RunRow) row = tables_lock(sql, arrival->id);
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "MySQL has no run %" G_GINT64_FORMAT ". Commit its rows first.",
                    arrival->id);
    gint64 limit = load_source_limit(arrival->site, row);
    if (g_bytes_get_size(arrival->source) > (size_t)limit)
        return request_too_big("The source", limit, error);
    if (!folders_store_source(arrival->site->config, row->guid, arrival->source, error))
        return false;
    if (row->status == ROW_UPLOADING)
        tables_mark(sql, row, ROW_NEW);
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

static void take_in(void *item, void *data)
{
    Arrival *arrival = item;
    Intake *intake = data;
    if (g_get_monotonic_time() > arrival->deadline)
        fail(&arrival->error, ERROR_BUSY, "MySQL is too slow to take the run now. Submit it again.");
    else
        sql_transact(intake->site->database, accept_run, arrival, &arrival->error);
    /* A commit that went unanswered may have happened. The loader finds out, and meanwhile says why it cannot. */
    if (!arrival->error || error_code(arrival->error) == ERROR_UNREACHABLE)
        loader_add(intake->loader, arrival->id);
    core_post(intake->site->core, reply, arrival);
}

void intake_submit(Intake *intake, gint64 id, GBytes *source, CoreDone done, void *done_data)
{
    Arrival *arrival = g_new(Arrival, 1);
    *arrival = (Arrival){intake->site, id, g_get_monotonic_time() + PATIENCE, g_bytes_ref(source), done, done_data};
    if (core_has_room(intake->site->core, &arrival->error))
        g_thread_pool_push(intake->threads, arrival, NULL);
    else
        reply(arrival);
}

Intake *intake_new(Site *site, Loader *loader)
{
    Intake *intake = g_new(Intake, 1);
    *intake = (Intake){
        .site = site,
        .loader = loader,
        .threads = g_thread_pool_new(take_in, intake, THREADS, FALSE, NULL),
    };
    return intake;
}

void intake_free(Intake *intake)
{
    g_thread_pool_free(intake->threads, FALSE, TRUE);
    g_free(intake);
}
