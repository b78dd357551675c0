/* SQLite, for one thread.
 *
 * The first write opens a transaction. No call reports its own failure: the first one is remembered, later calls do
 * nothing and find nothing, and db_commit (or db_check, after reads) tells. So a change is written straight
 * through, and is judged once. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "grader/base/digest.h"

typedef struct Db Db;

/* A blob to be stored. Hashing is slow, so it is done before the transaction. */
typedef struct {
    GBytes *bytes;
    Digest hash;
    gint64 large_id; /* if its bytes are stored already, in pieces (pieces.h); else 0 */
} HashedBytes;

/* `path` may be ":memory:". Reading a database that nobody has open leaves no file beside it. */
Db *db_open(const char *path, bool read_only, GError **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

sqlite3 *db_handle(Db *db);

/* For a database's only writer: its reads share one lock until the next write, which saves four system calls each. */
void db_hold_reads(Db *db, bool holds);

/* Durable when it returns true; otherwise rolled back. */
bool db_commit(Db *db, GError **error);
void db_rollback(Db *db);

/* Reports and forgets a failure of the reads since the last check. */
bool db_check(Db *db, GError **error);
bool db_has_failed(const Db *db);
bool db_has_met_damage(const Db *db);

/* Rows that contradict one another count as a damaged page does. */
void db_note_damage(Db *db);

/* Long work fails with ERROR_CANCELLED once `stop` is not 0. A signal's handler may set it. */
void db_stop_when(Db *db, const atomic_int *stop);

/* Closing will leave the write-ahead log as it is. Otherwise it is removed, with whatever follows a damaged part. */
void db_keep_log(Db *db);

/* Replaces all of `to` with `from` as it is at one moment. */
bool db_copy(Db *from, Db *to, GError **error);

/* A stored value's SHA-256, read piece by piece. */
bool db_hash_blob(Db *db, const char *table, const char *column, gint64 rowid, Digest *hash);

/* Gives the write-ahead log's room back to the disk, if it can. */
void db_shrink(Db *db);
/* In bytes. The database may grow by as much when the log is copied into it. */
gint64 db_log_size(const Db *db);

/* Several statements without arguments, outside any transaction of ours. */
void db_script(Db *db, const char *sql);

/* `sql` is a literal: it is prepared once and found again by its address. `types` has a letter per argument:
 * i for gint64, n for int, s for a string, b for GBytes and h for HashedBytes; a NULL string or GBytes is SQL's.
 * Arguments must outlive the query. */
typedef sqlite3_stmt Query;
Query *db_query(Db *db, const char *sql, const char *types, ...);
bool db_next(Db *db, Query *query);
void query_end(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_end)

void db_write(Db *db, const char *sql, const char *types, ...);

/* The first column of the first row; without a row, 0 or NULL. */
gint64 db_number(Db *db, const char *sql, const char *types, ...);
char *db_text(Db *db, const char *sql, const char *types, ...);

/* A column's text, until the next row. */
const char *query_text(Query *query, int column);
