/* The SQL behind large blobs and their pieces. */
#include "grader/store/pieces.h"

void store_add_piece(Db *db, gint64 id, GBytes *whole, gint64 start)
{
    gint64 size = (gint64)g_bytes_get_size(whole);
    if (start == 0)
        db_write(db, "INSERT INTO large_blobs (id, size, loose) VALUES (?, ?, 1)", "ii", id, size);
    g_autoptr(GBytes) piece = g_bytes_new_from_bytes(whole, (size_t)start, (size_t)MIN(PIECE_SIZE, size - start));
    db_write(db, "INSERT INTO pieces VALUES (?, ?, ?)", "iib", id, start, piece);
}

gint64 store_last_large_blob(Db *db)
{
    return db_number(db, "SELECT max(id) FROM large_blobs", "");
}

void store_keep_large_blob(Db *db, gint64 id)
{
    if (id)
        db_write(db, "UPDATE large_blobs SET loose = 0 WHERE id = ?", "i", id);
}

void store_loosen_large_blob(Db *db, gint64 id)
{
    if (id)
        db_write(db, "UPDATE large_blobs SET loose = 1 WHERE id = ?", "i", id);
}

gint64 store_loose_blob_after(Db *db, gint64 id)
{
    return db_number(db, "SELECT id FROM large_blobs INDEXED BY loose_blobs WHERE loose AND id > ? ORDER BY id LIMIT 1",
                     "i", id);
}

void store_sweep_piece(Db *db, gint64 id)
{
    db_write(db, "DELETE FROM pieces WHERE rowid = (SELECT rowid FROM pieces WHERE blob_id = ? LIMIT 1)", "i", id);
    db_write(db, "DELETE FROM large_blobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM pieces WHERE blob_id = ?1)", "i",
             id);
}

bool store_each_piece(Db *db, gint64 id, bool (*visit)(const void *piece, size_t size, void *data), void *data)
{
    gint64 size = db_number(db, "SELECT size FROM large_blobs WHERE id = ? AND NOT loose", "i", id);
    if (!size)
        return false;
    gint64 visited = 0;
    g_autoptr(Query) query = db_query(db, "SELECT start, data FROM pieces WHERE blob_id = ? ORDER BY start", "i", id);
    while (db_next(db, query)) {
        if (sqlite3_column_int64(query, 0) != visited)
            return false;
        const void *piece = sqlite3_column_blob(query, 1);
        int count = sqlite3_column_bytes(query, 1);
        if (!visit(piece, (size_t)count, data))
            return false;
        visited += count;
    }
    return visited == size;
}

static bool append_piece(const void *piece, size_t size, void *whole)
{
    g_byte_array_append(whole, piece, (guint)size);
    return true;
}

GBytes *store_read_blob(Db *db, Query *query)
{
    if (!db_next(db, query))
        return NULL;
    if (sqlite3_column_type(query, 0) != SQLITE_INTEGER) {
        const void *bytes = sqlite3_column_blob(query, 0);
        return g_bytes_new(bytes, (size_t)sqlite3_column_bytes(query, 0));
    }
    g_autoptr(GByteArray) whole = g_byte_array_new();
    if (!store_each_piece(db, sqlite3_column_int64(query, 0), append_piece, whole)) {
        db_note_damage(db);
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&whole));
}

static bool hash_piece(const void *piece, size_t size, void *checksum)
{
    g_checksum_update(checksum, piece, (gssize)size);
    return true;
}

Digest store_hash_large_blob(Db *db, gint64 id)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    Digest hash = {0};
    if (store_each_piece(db, id, hash_piece, checksum))
        g_strlcpy(hash.hex, g_checksum_get_string(checksum), sizeof hash.hex);
    return hash;
}
