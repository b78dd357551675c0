/* Starting Litestream on a state folder, and having it copy each part in a safe order. */
#include "grader/replica/copier.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/replica/log_guard.h"
#include "grader/replica/owner.h"
#include "grader/replica/packed_problems.h"
#include "grader/store/atomic.h"
#include "grader/store/records.h"
#include "grader/store/store.h"

/* Litestream is stopped before the disk is full, so that the room is the grader's. */
#define SPARE_ROOM (2 * MIB)

/* A copy may take this long, and a second more for each SLOW_BYTES of its file. */
#define SEND_PATIENCE (30 * G_TIME_SPAN_SECOND)
#define SLOW_BYTES MIB

/* For each of the two steps during which commits are held. */
#define HOLD_PATIENCE G_TIME_SPAN_SECOND

/* A snapshot is taken to last this long, and a second more for each SNAPSHOT_BYTES of the database. */
#define SNAPSHOT_TIME (2 * G_TIME_SPAN_SECOND)
#define SNAPSHOT_BYTES (4 * MIB)

#define MARK ".gradefs"

static const char *const PARTS[] = {PART_OWNER, PART_PROBLEMS, PART_DATABASE, NULL};

struct Copier {
    Core *core;
    const Settings *settings;
    char *work, *database, *problems, *owner; /* paths */
    Db *packed;
    LogGuard *guard;
    Litestream *litestream;
    gint64 snapshot_day;    /* of the last snapshot, since 1970; 0 before the first */
    gint64 snapshot_end_at; /* monotonic, in microseconds */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copier, copier_free)

static gint64 log_size(const char *database)
{
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    return file_tree_size(log);
}

static gint64 whole_size(const char *database)
{
    return file_tree_size(database) + log_size(database);
}

/* Litestream writes all that it sends to a local file first. */
static bool check_room(const Copier *copier, gint64 wanted, GError **error)
{
    struct statvfs disk;
    if (statvfs(copier->settings->state, &disk) != 0)
        return fail_errno(error, "Cannot measure the disk that holds %s", copier->settings->state);
    if (disk.f_blocks && disk.f_bavail * disk.f_frsize < (guint64)(SPARE_ROOM + wanted))
        return fail(error, ERROR_NO_SPACE, "The grader's disk is too full for Litestream's files. Make room on it.");
    return true;
}

/* Not its parents: they may be missing because a disk is not mounted. */
static bool make_replica_folder(const char *replica, GError **error)
{
    if (!replica_is_url(replica) && mkdir(replica, 0700) != 0 && errno != EEXIST)
        return fail_errno(error, "Cannot make the folder %s", replica);
    return true;
}

/* Litestream would go on in a folder that was emptied, writing changes that have no beginning. It makes a part's folder
 * again by itself, so each gets an empty file that it does not. */
static bool mark_parts(const char *replica, GError **error)
{
    if (replica_is_url(replica))
        return true;
    for (const char *const *part = PARTS; *part; part++) {
        g_autofree char *folder = g_build_filename(replica, *part, NULL);
        g_autofree char *mark = g_build_filename(folder, MARK, NULL);
        if (!make_replica_folder(folder, error))
            return false;
        g_auto(Fd) fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (fd < 0)
            return fail_errno(error, "Cannot write %s", mark);
    }
    return true;
}

static bool check_replica_folder(const char *replica, GError **error)
{
    if (replica_is_url(replica))
        return true;
    for (const char *const *part = PARTS; *part; part++) {
        g_autofree char *mark = g_build_filename(replica, *part, MARK, NULL);
        if (!g_file_test(mark, G_FILE_TEST_EXISTS))
            return fail(error, ERROR_NOT_FOUND, "%s has lost its content. See that its disk is mounted.", replica);
    }
    return true;
}

static bool read_owner(const Copier *copier, ReplicaOwner *owner, GError **error)
{
    g_autoptr(Db) db = store_open_read_only(copier->settings->state, error);
    if (!db)
        return false;
    *owner = (ReplicaOwner){store_counter(db, COUNTER_GRADER), store_counter(db, COUNTER_EPOCH)};
    return db_check(db, error);
}

static bool prepare_files(Copier *copier, const LitestreamSetup *setup, GError **error)
{
    if (!check_room(copier, whole_size(copier->database) + whole_size(copier->problems), error))
        return false;
    if (!atomic_make_folder(copier->work, 0700, error) || !make_replica_folder(setup->replica, error))
        return false;
    ReplicaOwner owner = {0};
    if (!read_owner(copier, &owner, error) || !owner_claim(setup, &owner, copier->owner, error))
        return false;
    if (!mark_parts(setup->replica, error))
        return false;

    /* An empty log makes Litestream copy the whole database, whatever the replica has. */
    copier->packed = packed_problems_open(copier->problems, error);
    if (!copier->packed || !packed_problems_update(copier->packed, copier->settings->state, error))
        return false;
    db_shrink(copier->packed);
    core_hold_commits(copier->core);
    copier->guard = log_guard_new(copier->database, error);
    core_release_commits(copier->core);
    return copier->guard;
}

static bool send_file(Copier *copier, const char *path, GError **error)
{
    gint64 patience = SEND_PATIENCE + whole_size(path) / SLOW_BYTES * G_TIME_SPAN_SECOND;
    return litestream_send(copier->litestream, path, patience, error);
}

Copier *copier_new(Core *core, const atomic_int *stop, int stop_fd, GError **error)
{
    if (!litestream_check_installed(error))
        return NULL;
    g_autoptr(Copier) copier = g_new(Copier, 1);
    *copier = (Copier){core, core_settings(core)};
    copier->work = g_build_filename(copier->settings->state, STORE_REPLICATION, NULL);
    copier->database = g_build_filename(copier->settings->state, STORE_DATABASE, NULL);
    copier->problems = g_build_filename(copier->work, PART_PROBLEMS ".db", NULL);
    copier->owner = g_build_filename(copier->work, PART_OWNER ".db", NULL);
    const LitestreamSetup setup = {copier->settings->replica, copier->work, stop};
    if (!prepare_files(copier, &setup, error))
        return NULL;

    const ReplicatedFile files[] = {
        {PART_OWNER, copier->owner}, {PART_PROBLEMS, copier->problems}, {PART_DATABASE, copier->database}, {NULL}};
    copier->litestream = litestream_start(&setup, files, stop_fd, error);
    if (!copier->litestream || !send_file(copier, copier->owner, error) || !send_file(copier, copier->problems, error))
        return NULL;
    return g_steal_pointer(&copier);
}

void copier_free(Copier *copier)
{
    g_clear_pointer(&copier->litestream, litestream_free);
    g_clear_pointer(&copier->guard, log_guard_free);
    g_clear_pointer(&copier->packed, db_close);
    g_free(copier->work);
    g_free(copier->database);
    g_free(copier->problems);
    g_free(copier->owner);
    g_free(copier);
}

bool copier_send_problems(Copier *copier, GError **error)
{
    if (!packed_problems_update(copier->packed, copier->settings->state, error))
        return false;
    return send_file(copier, copier->problems, error);
}

bool copier_send_database(Copier *copier, gint64 *seq, GError **error)
{
    if (!check_room(copier, log_size(copier->database), error) ||
        !check_replica_folder(copier->settings->replica, error))
        return false;
    if (!log_guard_advance(copier->guard, error) || !send_file(copier, copier->database, error))
        return false;
    *seq = log_guard_seq(copier->guard);
    return true;
}

/* Litestream takes a snapshot after its first copy and at midnight UTC. It reads the log for that with no lock. */
static bool snapshot_may_be_running(Copier *copier)
{
    gint64 today = g_get_real_time() / G_TIME_SPAN_DAY;
    if (today != copier->snapshot_day) {
        gint64 length = SNAPSHOT_TIME + whole_size(copier->database) / SNAPSHOT_BYTES * G_TIME_SPAN_SECOND;
        copier->snapshot_day = today;
        copier->snapshot_end_at = g_get_monotonic_time() + length;
    }
    return g_get_monotonic_time() < copier->snapshot_end_at;
}

/* The first read takes the last commits. After the second, with the guard away, Litestream's checkpoint succeeds. */
static bool start_log_over(Copier *copier, GError **error)
{
    if (!log_guard_advance(copier->guard, error))
        return false;
    if (!litestream_read(copier->litestream, copier->database, HOLD_PATIENCE, error))
        return false;
    if (!log_guard_lift(copier->guard, error))
        return false;
    if (!litestream_read(copier->litestream, copier->database, HOLD_PATIENCE, error))
        return false;
    return log_guard_advance(copier->guard, error);
}

bool copier_shorten_log(Copier *copier, GError **error)
{
    if (snapshot_may_be_running(copier) || log_size(copier->database) < LITESTREAM_LOG_PAGES * 4 * KIB)
        return true;
    if (log_guard_pages(copier->guard) < LITESTREAM_LOG_PAGES)
        return true;
    /* Most of what came during that checkpoint is read before anyone has to wait. */
    if (!log_guard_advance(copier->guard, error))
        return false;
    if (!litestream_read(copier->litestream, copier->database, SEND_PATIENCE, error))
        return false;

    gint64 began = g_get_monotonic_time();
    core_hold_commits(copier->core);
    bool done = start_log_over(copier, error);
    if (!done)
        litestream_kill(copier->litestream);
    core_release_commits(copier->core);
    g_debug("Commits were held for the replica for %" G_GINT64_FORMAT " ms.", (g_get_monotonic_time() - began) / 1000);
    return done;
}
