/* SQLite, for one thread: cached statements, and one remembered failure. */
#include "grader/store/db.h"

#include <errno.h>
#include <openssl/evp.h>
#include <sys/stat.h>

#include "grader/base/error.h"

#define BUSY_MILLISECONDS 5000
#define LOG_INDEX_SIZE 32768
#define PAGES_A_STEP 1024
#define INSTRUCTIONS_A_STEP 10000

struct Db {
    sqlite3 *handle;
    char *path;
    GHashTable *statements; /* by the address of their text */
    GError *failure;
    bool holds_reads, reading; /* `reading`: the open transaction has only read */
    gint64 unlocked_since;     /* if it is read without locks: the file's change time, in nanoseconds */
    const atomic_int *stop;    /* may be NULL */
};

/* Whether `status` is a success. The first failure is kept. */
static bool went_well(Db *db, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    if (db->failure)
        return false;
    int cause = sqlite3_system_errno(db->handle);
    bool from_system = status == SQLITE_IOERR || status == SQLITE_CANTOPEN;
    if (status == SQLITE_FULL || (from_system && (cause == ENOSPC || cause == EDQUOT)))
        return fail(&db->failure, ERROR_NO_SPACE, "The disk that holds %s is full. Make room on it.", db->path);
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
        return fail(&db->failure, ERROR_DAMAGED, "%s is damaged: %s. Restore a backup.", db->path,
                    sqlite3_errstr(status));
    if (status == SQLITE_INTERRUPT)
        return fail(&db->failure, ERROR_CANCELLED, "The reading of %s was interrupted.", db->path);
    if (from_system)
        return fail(&db->failure, ERROR_FAILED, "%s: %s: %s.", db->path, sqlite3_errmsg(db->handle), g_strerror(cause));
    return fail(&db->failure, ERROR_FAILED, "%s: %s.", db->path, sqlite3_errmsg(db->handle));
}

static int should_stop(void *data)
{
    const Db *db = data;
    return db->stop && *db->stop;
}

void db_stop_when(Db *db, const atomic_int *stop)
{
    db->stop = stop;
    sqlite3_progress_handler(db->handle, INSTRUCTIONS_A_STEP, should_stop, db);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static gint64 change_time(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? info.st_ctim.tv_sec * 1000000000 + info.st_ctim.tv_nsec : 0;
}

/* The size of one of SQLite's files beside the database, or -1. */
static gint64 side_file_size(const Db *db, const char *suffix)
{
    g_autofree char *path = g_strconcat(db->path, suffix, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_size : -1;
}

/* It has no write-ahead log, or only what a start on a full disk leaves: an empty one, with no index. */
static bool is_at_rest(const Db *db)
{
    gint64 log = side_file_size(db, "-wal");
    return log < 0 || (log == 0 && side_file_size(db, "-shm") < LOG_INDEX_SIZE);
}

/* For a database at rest, SQLite would make a log and its index just to take its locks. */
static char *uri_for_reading(Db *db)
{
    g_autofree char *absolute = g_canonicalize_filename(db->path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    gint64 time = change_time(db->path);
    db->unlocked_since = is_at_rest(db) ? time : 0;
    return g_strconcat("file://", escaped, db->unlocked_since ? "?immutable=1" : "", NULL);
}

Db *db_open(const char *path, bool read_only, GError **error)
{
    /* Counting its memory would cost SQLite a lock in every allocation. It only takes this before its first use. */
    static gsize configured;
    if (g_once_init_enter(&configured))
        g_once_init_leave(&configured, 1 + (gsize)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0));
    g_autoptr(Db) db = g_new0(Db, 1);
    db->path = g_strdup(path);
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    int mode = read_only ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    g_autofree char *name = read_only ? uri_for_reading(db) : g_strdup(path);
    if (went_well(db, sqlite3_open_v2(name, &db->handle, mode | SQLITE_OPEN_NOMUTEX, NULL)))
        went_well(db, sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS));
    return db_check(db, error) ? g_steal_pointer(&db) : NULL;
}

void db_close(Db *db)
{
    g_hash_table_unref(db->statements);
    if (sqlite3_close(db->handle) != SQLITE_OK)
        g_warning("Cannot close %s: %s", db->path, sqlite3_errmsg(db->handle));
    g_clear_error(&db->failure);
    g_free(db->path);
    g_free(db);
}

sqlite3 *db_handle(Db *db)
{
    return db->handle;
}

static int bind_bytes(Query *query, int index, GBytes *bytes)
{
    if (!bytes)
        return sqlite3_bind_null(query, index);
    size_t size = g_bytes_get_size(bytes);
    return sqlite3_bind_blob64(query, index, size ? g_bytes_get_data(bytes, NULL) : "", size, SQLITE_STATIC);
}

static int bind_blob(Query *query, int index, const HashedBytes *blob)
{
    if (blob->large_id)
        return sqlite3_bind_int64(query, index, blob->large_id);
    return bind_bytes(query, index, blob->bytes);
}

static Query *statement(Db *db, const char *sql)
{
    if (db->failure)
        return NULL;
    Query *query = g_hash_table_lookup(db->statements, sql);
    if (!query && went_well(db, sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &query, NULL)))
        g_hash_table_insert(db->statements, (void *)sql, query);
    return query;
}

static void control(Db *db, const char *sql)
{
    g_autoptr(Query) query = statement(db, sql);
    db_next(db, query);
}

static bool in_transaction(Db *db)
{
    return !sqlite3_get_autocommit(db->handle);
}

void db_hold_reads(Db *db, bool holds)
{
    db->holds_reads = holds;
}

/* Never by COMMIT. Once a transaction has read a damaged page, SQLite refuses to commit it, and that refusal would go
 * to whoever writes next. */
static void end_reading(Db *db)
{
    if (db->reading && in_transaction(db))
        control(db, "ROLLBACK");
    if (!in_transaction(db))
        db->reading = false;
}

static int bind_next(Query *query, int index, char type, va_list *arguments)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int64(query, index, va_arg(*arguments, gint64));
    case 'n':
        return sqlite3_bind_int(query, index, va_arg(*arguments, int));
    case 's':
        return sqlite3_bind_text(query, index, va_arg(*arguments, const char *), -1, SQLITE_STATIC);
    case 'h':
        return bind_blob(query, index, va_arg(*arguments, const HashedBytes *));
    default:
        return bind_bytes(query, index, va_arg(*arguments, GBytes *));
    }
}

static Query *prepare(Db *db, const char *sql, const char *types, va_list *arguments)
{
    if (db->holds_reads && !in_transaction(db)) {
        control(db, "BEGIN");
        db->reading = true;
    }
    Query *query = statement(db, sql);
    for (int i = 0; query && types[i]; i++)
        if (!went_well(db, bind_next(query, i + 1, types[i], arguments)))
            return NULL;
    return query;
}

/* Declares `query`, prepared from the arguments that follow `types`. */
#define PREPARE(query)                                                                                                 \
    va_list arguments;                                                                                                 \
    va_start(arguments, types);                                                                                        \
    g_autoptr(Query) query = prepare(db, sql, types, &arguments);                                                      \
    va_end(arguments)

Query *db_query(Db *db, const char *sql, const char *types, ...)
{
    PREPARE(query);
    return g_steal_pointer(&query);
}

bool db_next(Db *db, Query *query)
{
    if (db->failure)
        return false;
    int status = sqlite3_step(query);
    return went_well(db, status) && status == SQLITE_ROW;
}

void query_end(Query *query)
{
    sqlite3_reset(query);
}

const char *query_text(Query *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}

void db_write(Db *db, const char *sql, const char *types, ...)
{
    end_reading(db);
    if (!in_transaction(db))
        control(db, "BEGIN IMMEDIATE");
    PREPARE(query);
    db_next(db, query);
}

gint64 db_number(Db *db, const char *sql, const char *types, ...)
{
    PREPARE(query);
    return db_next(db, query) ? sqlite3_column_int64(query, 0) : 0;
}

char *db_text(Db *db, const char *sql, const char *types, ...)
{
    PREPARE(query);
    return db_next(db, query) ? g_strdup(query_text(query, 0)) : NULL;
}

void db_script(Db *db, const char *sql)
{
    end_reading(db);
    if (!db->failure)
        went_well(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

bool db_hash_blob(Db *db, const char *table, const char *column, gint64 rowid, Digest *hash)
{
    sqlite3_blob *blob = NULL;
    if (db->failure || !went_well(db, sqlite3_blob_open(db->handle, "main", table, column, rowid, 0, &blob)))
        return false;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool hashed = context && EVP_DigestInit(context, EVP_sha256());
    guchar piece[64 * 1024];
    for (int at = 0, size = sqlite3_blob_bytes(blob); at < size && !db->failure; at += (int)sizeof piece) {
        int count = MIN(size - at, (int)sizeof piece);
        if (went_well(db, sqlite3_blob_read(blob, piece, count, at)))
            hashed = hashed && EVP_DigestUpdate(context, piece, (size_t)count);
    }
    unsigned length = 0;
    if (!hashed || !EVP_DigestFinal(context, piece, &length))
        g_error("OpenSSL cannot compute SHA-256");
    EVP_MD_CTX_free(context);
    *hash = digest_hex(piece, length);
    return went_well(db, sqlite3_blob_close(blob)) && !db->failure;
}

bool db_copy(Db *from, Db *to, GError **error)
{
    /* One transaction spans all the steps. Without it, every commit of a running grader would start the copy over. */
    db_script(from, "BEGIN; PRAGMA schema_version");
    if (!db_check(from, error))
        return false;
    sqlite3_backup *backup = sqlite3_backup_init(to->handle, "main", from->handle, "main");
    int status = backup ? SQLITE_OK : sqlite3_errcode(to->handle);
    while (backup && status == SQLITE_OK)
        status = should_stop(from) ? SQLITE_INTERRUPT : sqlite3_backup_step(backup, PAGES_A_STEP);
    went_well(to, sqlite3_backup_finish(backup));
    went_well(to, status);
    db_script(from, "ROLLBACK");
    if (!db_check(from, error))
        return false;
    return db_check(to, error);
}

void db_keep_log(Db *db)
{
    went_well(db, sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL));
}

bool db_has_failed(const Db *db)
{
    return db->failure;
}

bool db_has_met_damage(const Db *db)
{
    return db->failure && error_code(db->failure) == ERROR_DAMAGED;
}

void db_note_damage(Db *db)
{
    went_well(db, SQLITE_CORRUPT);
}

bool db_check(Db *db, GError **error)
{
    if (db->unlocked_since && db->unlocked_since != change_time(db->path)) {
        g_clear_error(&db->failure);
        return fail(error, ERROR_BUSY, "A grader was started on %s while it was being read. Try again.", db->path);
    }
    if (!db->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->failure));
    return false;
}

void db_rollback(Db *db)
{
    g_clear_error(&db->failure);
    if (in_transaction(db) && sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL) != SQLITE_OK)
        g_error("Cannot roll %s back: %s", db->path, sqlite3_errmsg(db->handle));
}

bool db_commit(Db *db, GError **error)
{
    end_reading(db);
    if (in_transaction(db))
        control(db, "COMMIT");
    if (db_check(db, error))
        return true;
    db_rollback(db);
    return false;
}

gint64 db_log_size(const Db *db)
{
    return MAX(side_file_size(db, "-wal"), 0);
}

void db_shrink(Db *db)
{
    end_reading(db);
    /* A reader such as a backup may be in the way, and nobody should wait for it. */
    sqlite3_busy_timeout(db->handle, 0);
    if (sqlite3_wal_checkpoint_v2(db->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) != SQLITE_OK)
        g_debug("Cannot shrink the log of %s: %s", db->path, sqlite3_errmsg(db->handle));
    sqlite3_busy_timeout(db->handle, BUSY_MILLISECONDS);
}
