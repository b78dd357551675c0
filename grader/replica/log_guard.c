/* Two connections that take turns at holding a read transaction. */
#include "grader/replica/log_guard.h"

#include "grader/base/error.h"
#include "grader/store/db.h"

/* Submissions wait meanwhile. */
#define EMPTYING_MILLISECONDS 100

struct LogGuard {
    Db *holder, *spare;
    bool is_lifted;
    gint64 seq;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogGuard, log_guard_free)

static Db *connect_to(const char *database, GError **error)
{
    g_autoptr(Db) db = db_open(database, false, error);
    if (!db)
        return NULL;
    db_script(db, "PRAGMA synchronous = FULL; PRAGMA schema_version");
    return db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

static bool empty_log(Db *db, GError **error)
{
    sqlite3_busy_timeout(db_handle(db), EMPTYING_MILLISECONDS);
    int status = sqlite3_wal_checkpoint_v2(db_handle(db), "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (status == SQLITE_BUSY)
        return fail(error, ERROR_BUSY,
                    "Copying cannot begin until a long read of the database, such as a backup, ends.");
    if (status != SQLITE_OK)
        return fail(error, ERROR_FAILED, "Cannot empty the database's log: %s.", sqlite3_errstr(status));
    return true;
}

LogGuard *log_guard_new(const char *database, GError **error)
{
    g_autoptr(LogGuard) guard = g_new0(LogGuard, 1);
    guard->is_lifted = true;
    guard->holder = connect_to(database, error);
    if (!guard->holder)
        return NULL;
    guard->spare = connect_to(database, error);
    if (!guard->spare || !empty_log(guard->spare, error) || !log_guard_advance(guard, error))
        return NULL;
    return g_steal_pointer(&guard);
}

void log_guard_free(LogGuard *guard)
{
    g_clear_pointer(&guard->holder, db_close);
    g_clear_pointer(&guard->spare, db_close);
    g_free(guard);
}

bool log_guard_lift(LogGuard *guard, GError **error)
{
    if (!guard->is_lifted)
        db_script(guard->holder, "ROLLBACK");
    guard->is_lifted = true;
    return db_check(guard->holder, error);
}

bool log_guard_advance(LogGuard *guard, GError **error)
{
    Db *next = guard->spare;
    db_script(next, "BEGIN");
    guard->seq = db_number(next, "SELECT max(seq) FROM ledger", "");
    if (!db_check(next, error) || !log_guard_lift(guard, error))
        return false;
    guard->spare = guard->holder;
    guard->holder = next;
    guard->is_lifted = false;
    return true;
}

gint64 log_guard_seq(const LogGuard *guard)
{
    return guard->seq;
}

/* Only a checkpoint tells the length. It also leaves less for the core's thread to copy. */
int log_guard_pages(LogGuard *guard)
{
    int pages = -1;
    if (sqlite3_wal_checkpoint_v2(db_handle(guard->spare), "main", SQLITE_CHECKPOINT_PASSIVE, &pages, NULL) !=
        SQLITE_OK)
        return -1;
    return pages;
}
