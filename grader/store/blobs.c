/* Copying large stored values to files. */
#include "grader/store/blobs.h"

#include "grader/base/error.h"
#include "grader/base/file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_blob, sqlite3_blob_close)

static bool fail_reading(Db *db, GError **error)
{
    return fail(error, ERROR_FAILED, "The store cannot be read: %s. Run gradefs fsck.", sqlite3_errmsg(db_handle(db)));
}

/* A `row` of 0 is one that was not found. */
static bool copy_blob(Db *db, const char *table, const char *column, gint64 row, int fd, GError **error)
{
    if (!db_check(db, error))
        return false;
    if (!row)
        return fail(error, ERROR_NOT_FOUND, "The file is not stored any more.");
    g_autoptr(sqlite3_blob) blob = NULL;
    if (sqlite3_blob_open(db_handle(db), "main", table, column, row, 0, &blob) != SQLITE_OK)
        return fail_reading(db, error);
    char piece[64 * 1024];
    int size = sqlite3_blob_bytes(blob);
    for (int at = 0; at < size;) {
        int count = MIN(size - at, (int)sizeof piece);
        if (sqlite3_blob_read(blob, piece, count, at) != SQLITE_OK)
            return fail_reading(db, error);
        if (!fd_write_all(fd, piece, (size_t)count))
            return fail_errno(error, "Cannot make a temporary copy of a stored file");
        at += count;
    }
    return true;
}

bool store_copy_source(Db *db, gint64 run_id, int fd, GError **error)
{
    return copy_blob(db, "runs", "source", run_id, fd, error);
}

bool store_copy_details(Db *db, gint64 run_id, gint64 serial, int fd, GError **error)
{
    gint64 row = db_number(db, "SELECT rowid FROM results WHERE run_id = ? AND serial = ?", "ii", run_id, serial);
    if (row)
        return copy_blob(db, "results", "details", row, fd, error);
    row = db_number(db, "SELECT rowid FROM history WHERE run_id = ? AND serial = ?", "ii", run_id, serial);
    return copy_blob(db, "history", "details", row, fd, error);
}

bool store_copy_artifact(Db *db, gint64 run_id, gint64 serial, const char *name, int fd, GError **error)
{
    gint64 row = db_number(db, "SELECT id FROM artifacts WHERE run_id = ? AND serial = ? AND name = ?", "iis", run_id,
                           serial, name);
    return copy_blob(db, "artifacts", "data", row, fd, error);
}
