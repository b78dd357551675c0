/* Large blobs, stored in pieces so that no commit is long.
 *
 * Such a blob has a row in `large_blobs`, and its bytes in `pieces`. Where a small blob's row has its bytes, a large
 * one's has that row's id, as an integer. It is *loose* while no row refers to it: until the commit that stores its
 * run or result, and after it has expired. A loose blob is never read, and may be swept away. */
#pragma once

#include "grader/store/db.h"

/* A blob of more than one piece is large. */
#define PIECE_SIZE ((gint64)128 * 1024)

/* SQL for a blob column: the id of its large blob, or 0; and its size in bytes. Neither reads the blob. */
#define LARGE_BLOB_IN(column) "iif(typeof(" column ") = 'integer', " column ", 0)"
#define BLOB_SIZE_IN(column)                                                                                           \
    "iif(typeof(" column ") = 'integer', (SELECT size FROM large_blobs l WHERE l.id = " column "), length(" column ")" \
    ")"

/* Stores the piece of `whole` that begins at `start`. The one at 0 comes first, and makes the blob. */
void store_add_piece(Db *db, gint64 id, GBytes *whole, gint64 start);
gint64 store_last_large_blob(Db *db);

/* In the transaction that adds or deletes the row that refers to it. An id of 0 is ignored. */
void store_keep_large_blob(Db *db, gint64 id);
void store_loosen_large_blob(Db *db, gint64 id);

/* The first loose blob after `id`, or 0. */
gint64 store_loose_blob_after(Db *db, gint64 id);

/* Deletes one piece of a loose blob, and the blob with its last. */
void store_sweep_piece(Db *db, gint64 id);

/* Visits the pieces in order, for as long as `visit` says true. Returns whether that was all of a kept blob. */
bool store_each_piece(Db *db, gint64 id, bool (*visit)(const void *piece, size_t size, void *data), void *data);

/* The blob, large or small, that is the first column of the query's first row; NULL without a row. */
GBytes *store_read_blob(Db *db, Query *query);

/* The SHA-256 of a large blob. It is empty if the blob is not whole. */
Digest store_hash_large_blob(Db *db, gint64 id);
