/* Copying large stored values to files. */
#include "grader/store/blobs.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/pieces.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_blob, sqlite3_blob_close)

static bool fail_reading(Db *db, GError **error)
{
    return fail(error, ERROR_FAILED, "The store cannot be read: %s. Run gradefs fsck.", sqlite3_errmsg(db_handle(db)));
}

typedef struct {
    int fd;
    GError *error;
} BlobCopy;

static bool write_piece(const void *piece, size_t size, void *data)
{
    BlobCopy *copy = data;
    if (!fd_write_all(copy->fd, piece, size))
        return fail_errno(&copy->error, "Cannot make a temporary copy of a stored file");
    return true;
}

static bool copy_large_blob(Db *db, gint64 id, int fd, GError **error)
{
    BlobCopy copy = {fd};
    if (store_each_piece(db, id, write_piece, &copy))
        return true;
    if (copy.error) {
        g_propagate_error(error, copy.error);
        return false;
    }
    db_note_damage(db);
    return fail(error, ERROR_DAMAGED, "The stored file cannot be read whole. Run gradefs fsck.");
}

/* `found` gives the row's id, and that of its large blob. */
static bool copy_blob(Db *db, const char *table, const char *column, Query *found, int fd, GError **error)
{
    bool exists = db_next(db, found);
    if (!db_check(db, error))
        return false;
    if (!exists)
        return fail(error, ERROR_NOT_FOUND, "The file is not stored any more.");
    gint64 row = sqlite3_column_int64(found, 0), large_id = sqlite3_column_int64(found, 1);
    if (large_id)
        return copy_large_blob(db, large_id, fd, error);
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
    g_autoptr(Query) found = db_query(db, "SELECT id, " LARGE_BLOB_IN("source") " FROM runs WHERE id = ?", "i", run_id);
    return copy_blob(db, "runs", "source", found, fd, error);
}

#define FIND_DETAILS(table) "SELECT rowid, " LARGE_BLOB_IN("details") " FROM " table " WHERE run_id = ? AND serial = ?"

bool store_copy_details(Db *db, gint64 run_id, gint64 serial, int fd, GError **error)
{
    bool is_newest = db_number(db, "SELECT 1 FROM results WHERE run_id = ? AND serial = ?", "ii", run_id, serial);
    const char *sql = is_newest ? FIND_DETAILS("results") : FIND_DETAILS("history");
    g_autoptr(Query) found = db_query(db, sql, "ii", run_id, serial);
    return copy_blob(db, is_newest ? "results" : "history", "details", found, fd, error);
}

bool store_copy_artifact(Db *db, gint64 run_id, gint64 serial, const char *name, int fd, GError **error)
{
    g_autoptr(Query) found =
        db_query(db, "SELECT id, " LARGE_BLOB_IN("data") " FROM artifacts WHERE run_id = ? AND serial = ? AND name = ?",
                 "iis", run_id, serial, name);
    return copy_blob(db, "artifacts", "data", found, fd, error);
}
