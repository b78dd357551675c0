/* When the write-ahead log is copied into the database, and on which thread. */
#include "grader/store/checkpointer.h"

/* SQLite's own threshold. */
#define LONG_LOG_PAGES 1000

struct Checkpointer {
    Db *db;
    char *path;
    int pages; /* in the log, after the last commit */
    GThread *thread;
    int copying; /* atomic */
};

/* A failure loses nothing: the log stays, and a later commit tries again. */
static void *copy_log(void *data)
{
    Checkpointer *checkpointer = data;
    g_autoptr(GError) error = NULL;
    Db *db = db_open(checkpointer->path, false, &error);
    if (db) {
        db_script(db, "PRAGMA synchronous = FULL; PRAGMA wal_checkpoint(PASSIVE)");
        db_check(db, &error);
        db_close(db);
    }
    if (error)
        g_debug("Cannot copy the log into the database: %s", error->message);
    g_atomic_int_set(&checkpointer->copying, false);
    return NULL;
}

static void join_thread(Checkpointer *checkpointer)
{
    if (checkpointer->thread)
        g_thread_join(g_steal_pointer(&checkpointer->thread));
}

static bool start_thread(Checkpointer *checkpointer)
{
    join_thread(checkpointer);
    g_atomic_int_set(&checkpointer->copying, true);
    checkpointer->thread = g_thread_try_new("checkpoint", copy_log, checkpointer, NULL);
    if (!checkpointer->thread)
        g_atomic_int_set(&checkpointer->copying, false);
    return checkpointer->thread;
}

/* The log starts over only if nothing was added to it during the last copy, so small commits are still copied here. */
static int committed(void *data, sqlite3 *handle, const char *schema, int pages)
{
    Checkpointer *checkpointer = data;
    int added = pages > checkpointer->pages ? pages - checkpointer->pages : pages;
    checkpointer->pages = pages;
    if (pages < LONG_LOG_PAGES || g_atomic_int_get(&checkpointer->copying))
        return SQLITE_OK;
    if (added >= LONG_LOG_PAGES && start_thread(checkpointer))
        return SQLITE_OK;
    int in_log = 0, copied = 0;
    if (sqlite3_wal_checkpoint_v2(handle, schema, SQLITE_CHECKPOINT_PASSIVE, &in_log, &copied) != SQLITE_OK)
        g_debug("Cannot copy the log into %s.", checkpointer->path);
    else if (copied == in_log)
        checkpointer->pages = 0;
    return SQLITE_OK;
}

Checkpointer *checkpointer_new(Db *db)
{
    Checkpointer *checkpointer = g_new(Checkpointer, 1);
    *checkpointer = (Checkpointer){db, g_strdup(sqlite3_db_filename(db_handle(db), "main"))};
    sqlite3_wal_hook(db_handle(db), committed, checkpointer);
    return checkpointer;
}

void checkpointer_free(Checkpointer *checkpointer)
{
    sqlite3_wal_hook(db_handle(checkpointer->db), NULL, NULL);
    join_thread(checkpointer);
    g_free(checkpointer->path);
    g_free(checkpointer);
}
