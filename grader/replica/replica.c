/* The replica's thread, and its lag. */
#include "grader/replica/replica.h"

#include <sys/eventfd.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/core/status.h"
#include "grader/replica/copier.h"
#include "grader/replica/litestream.h"

#define ROUND_PAUSE (500 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_RETRY_PAUSE (16 * G_TIME_SPAN_SECOND)

/* How long an installation waits for a round, and a stop for the last one. */
#define INSTALL_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define STOP_PATIENCE (5 * G_TIME_SPAN_SECOND)

/* A lag that is trouble, even if nothing has failed yet. */
#define LONG_LAG (10 * G_TIME_SPAN_SECOND)

#define NOT_COPYING "The replica is not being written. "

struct Replica {
    Core *core;
    Reporter reporter;
    GThread *thread;
    Copier *copier;      /* the thread's own; NULL after a failure */
    atomic_int given_up; /* the stop's patience is over */
    int given_up_fd;     /* readable from then on */

    GMutex lock; /* for all that follows */
    GCond changed;
    bool is_stopping, has_ended;
    bool has_new_problems;
    gint64 sending;  /* which copy of the database is being made; 0 for none */
    gint64 sendings; /* how many have begun */
    gint64 seq;      /* the replica is known to reach this line of the ledger; -1 until the first copy */
    gint64 whole_at; /* it has all that was committed before this time: monotonic, in microseconds */
    char *trouble;   /* why the last round failed, or NULL */
};

/* Logs each trouble once, however long it lasts. */
static void note_trouble(Replica *replica, const GError *error)
{
    g_autofree char *trouble = error ? g_strconcat(NOT_COPYING, error->message, NULL) : NULL;
    g_mutex_lock(&replica->lock);
    g_autofree char *earlier = replica->trouble;
    replica->trouble = g_strdup(trouble);
    g_mutex_unlock(&replica->lock);
    if (trouble && g_strcmp0(trouble, earlier) != 0)
        g_warning("%s", trouble);
    else if (!trouble && earlier)
        g_message("The replica is being written again.");
}

/* The thread */

/* False if there are new problems, which must be sent first. */
static bool begin_sending(Replica *replica)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    if (replica->has_new_problems) {
        replica->has_new_problems = false;
        return false;
    }
    replica->sending = ++replica->sendings;
    return true;
}

static void end_sending(Replica *replica)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    replica->sending = 0;
    g_cond_broadcast(&replica->changed);
}

static bool send_database(Replica *replica, GError **error)
{
    gint64 began = g_get_monotonic_time(), seq = 0;
    if (!copier_send_database(replica->copier, &seq, error))
        return false;
    g_mutex_lock(&replica->lock);
    replica->seq = seq;
    replica->whole_at = began;
    g_mutex_unlock(&replica->lock);
    return copier_shorten_log(replica->copier, error);
}

static bool do_round(Replica *replica, GError **error)
{
    if (!replica->copier)
        replica->copier = copier_new(replica->core, &replica->given_up, replica->given_up_fd, error);
    if (!replica->copier)
        return false;
    while (!begin_sending(replica))
        if (!copier_send_problems(replica->copier, error))
            return false;
    bool sent = send_database(replica, error);
    end_sending(replica);
    return sent;
}

/* Returns whether the grader is stopping, which ends the pause. */
static bool rest(Replica *replica, gint64 pause)
{
    gint64 deadline = g_get_monotonic_time() + pause;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    while (!replica->is_stopping)
        if (!g_cond_wait_until(&replica->changed, &replica->lock, deadline))
            break;
    return replica->is_stopping;
}

static void *keep_copying(void *data)
{
    Replica *replica = data;
    gint64 pause = 0;
    for (bool is_last = false; !is_last && !replica->given_up;) {
        is_last = rest(replica, pause);
        g_autoptr(GError) error = NULL;
        if (do_round(replica, &error)) {
            pause = ROUND_PAUSE;
        } else {
            g_clear_pointer(&replica->copier, copier_free);
            pause = CLAMP(pause * 2, ROUND_PAUSE, LONGEST_RETRY_PAUSE);
        }
        note_trouble(replica, error);
    }
    g_clear_pointer(&replica->copier, copier_free);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    replica->has_ended = true;
    g_cond_broadcast(&replica->changed);
    return NULL;
}

/* A copy of the database that has begun might take the caller's commit along, ahead of the problem that it names. */
void replica_note_problems(Replica *replica)
{
    gint64 deadline = g_get_monotonic_time() + INSTALL_PATIENCE;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    replica->has_new_problems = true;
    gint64 in_hand = replica->sending;
    while (in_hand && replica->sending == in_hand)
        if (!g_cond_wait_until(&replica->changed, &replica->lock, deadline))
            break;
}

/* Reporting, on the core's thread */

typedef struct {
    gint64 seq;
    gint64 lines; /* of the ledger, that it may lack */
    gint64 lag;   /* in microseconds */
    char *trouble;
} ReplicaReport;

static ReplicaReport report_of(Replica *replica)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    ReplicaReport report = {.seq = MAX(replica->seq, 0), .trouble = g_strdup(replica->trouble)};
    report.lines = core_ledger_seq(replica->core) - report.seq;
    if (report.lines > 0 || replica->seq < 0)
        report.lag = g_get_monotonic_time() - replica->whole_at;
    if (!report.trouble && report.lag >= LONG_LAG)
        report.trouble = g_strdup("The replica is far behind, as a copy is taking long. Check its disk or network.");
    return report;
}

static void add_status(json_t *status, void *data)
{
    ReplicaReport report = report_of(data);
    g_autofree char *trouble = report.trouble;
    gint64 milliseconds = report.lag / 1000;
    json_object_set_new(status, "replica",
                        json_pack("{sI sI so so}", "seq", (json_int_t)report.seq, "lag_lines", (json_int_t)report.lines,
                                  "lag_seconds", json_plain_number((double)milliseconds / 1000), "error",
                                  trouble ? json_text(trouble, -1) : json_null()));
}

static void add_metrics(GString *text, void *data)
{
    ReplicaReport report = report_of(data);
    g_autofree char *trouble = report.trouble;
    metrics_append(text, "gradefs_replica_lag_seconds", "gauge", "How far the replica is behind, at most.",
                   (report.lag + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
    metrics_append(text, "gradefs_replica_lag_lines", "gauge", "Lines of the ledger that the replica may lack.",
                   report.lines);
    metrics_append(text, "gradefs_replica_failing", "gauge", "Whether the replica is failing or far behind.",
                   !!trouble);
}

/* Starting and stopping */

static void replica_free(Replica *replica)
{
    fd_clear(&replica->given_up_fd);
    g_mutex_clear(&replica->lock);
    g_cond_clear(&replica->changed);
    g_free(replica->trouble);
    g_free(replica);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replica, replica_free)

Replica *replica_start(Core *core, GError **error)
{
    g_autoptr(Replica) replica = g_new(Replica, 1);
    *replica = (Replica){core, {add_status, add_metrics, replica}, .seq = -1, .whole_at = g_get_monotonic_time()};
    g_mutex_init(&replica->lock);
    g_cond_init(&replica->changed);
    replica->given_up_fd = eventfd(0, EFD_CLOEXEC);
    if (replica->given_up_fd < 0) {
        fail_errno(error, "Cannot start the replica");
        return NULL;
    }
    /* Before the grader is ready, so that the command that starts it tells. */
    g_autoptr(GError) missing = NULL;
    if (!litestream_check_installed(&missing))
        note_trouble(replica, missing);

    replica->thread = g_thread_try_new("replica", keep_copying, replica, error);
    if (!replica->thread)
        return NULL;
    core_add_reporter(core, &replica->reporter);
    return g_steal_pointer(&replica);
}

static void await_last_round(Replica *replica)
{
    gint64 deadline = g_get_monotonic_time() + STOP_PATIENCE;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&replica->lock);
    replica->is_stopping = true;
    g_cond_broadcast(&replica->changed);
    while (!replica->has_ended)
        if (!g_cond_wait_until(&replica->changed, &replica->lock, deadline))
            break;
}

void replica_stop(Replica *replica)
{
    core_drain(replica->core);
    core_remove_reporter(replica->core, &replica->reporter);
    await_last_round(replica);
    replica->given_up = true;
    if (eventfd_write(replica->given_up_fd, 1) != 0)
        g_warning("Cannot interrupt Litestream: %s", g_strerror(errno));
    g_thread_join(replica->thread);
    if (replica->seq < core_ledger_seq(replica->core))
        g_warning("The replica may lack the ledger's lines after line %" G_GINT64_FORMAT ". Keep the state folder.",
                  MAX(replica->seq, 0));
    replica_free(replica);
}
