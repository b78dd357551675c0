/* When the write-ahead log is copied into the database, and on which thread. */
#include "grader/store/checkpointer.h"

#include "grader/base/units.h"

/* SQLite's own threshold. */
#define LONG_LOG_PAGES 1000

/* The log of bulky commits is copied while it is short, or they would outrun the other thread. */
#define BULKY_COMMIT_PAGES 32
#define BULKY_LOG_PAGES 256

/* SQLite cuts the log's file down to a limit whenever the log starts over. Freeing room takes time, so a file that grew
 * during a long read is cut by one step each time. */
#define KEPT_LOG_SIZE (16 * MIB)
#define CUT_STEP (2 * MIB)

struct Checkpointer {
    Db *db;
    char *path;
    int pages;         /* in the log, after the last commit */
    int copied;        /* of those; the thread's own while it is copying */
    int handed_over;   /* how many there were when the thread last started, or 0 */
    gint64 size_limit; /* bytes */
    GThread *thread;
    int copying; /* atomic */
};

/* A reader may keep some of the log from being copied. A failure loses nothing: a later commit tries again. */
static void copy_what_is_free(Checkpointer *checkpointer, sqlite3 *handle)
{
    int copied = 0;
    if (sqlite3_wal_checkpoint_v2(handle, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, &copied) == SQLITE_OK)
        checkpointer->copied = copied;
    else
        g_debug("Cannot copy the log into %s.", checkpointer->path);
}

static void *copy_log(void *data)
{
    Checkpointer *checkpointer = data;
    g_autoptr(GError) error = NULL;
    Db *db = db_open(checkpointer->path, false, &error);
    if (db) {
        db_script(db, "PRAGMA synchronous = FULL; PRAGMA schema_version");
        if (db_check(db, &error))
            copy_what_is_free(checkpointer, db_handle(db));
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

static void limit_next_cut(Checkpointer *checkpointer)
{
    gint64 limit = MAX(KEPT_LOG_SIZE, db_log_size(checkpointer->db) - CUT_STEP);
    if (limit == checkpointer->size_limit)
        return;
    g_autofree char *pragma = g_strdup_printf("PRAGMA journal_size_limit = %" G_GINT64_FORMAT, limit);
    if (sqlite3_exec(db_handle(checkpointer->db), pragma, NULL, NULL, NULL) == SQLITE_OK)
        checkpointer->size_limit = limit;
}

static int committed(void *data, sqlite3 *handle, const char *schema, int pages)
{
    Checkpointer *checkpointer = data;
    if (pages >= LONG_LOG_PAGES || pages <= checkpointer->pages)
        limit_next_cut(checkpointer);
    if (g_atomic_int_get(&checkpointer->copying))
        return SQLITE_OK;
    int added = pages > checkpointer->pages ? pages - checkpointer->pages : pages;
    if (pages <= checkpointer->pages) {
        checkpointer->copied = 0;
        checkpointer->handed_over = 0;
    }
    checkpointer->pages = pages;
    if (pages < (added >= BULKY_COMMIT_PAGES ? BULKY_LOG_PAGES : LONG_LOG_PAGES))
        return SQLITE_OK;

    /* The log starts over only if nothing was added during the last copy. So what came while the thread was copying is
     * copied here, or the log could grow for ever. */
    bool caught_up = checkpointer->handed_over && checkpointer->copied >= checkpointer->handed_over;
    if (pages - checkpointer->copied >= LONG_LOG_PAGES && !caught_up) {
        /* A reader was in the thread's way, and may still be. */
        if (pages < checkpointer->handed_over + BULKY_LOG_PAGES)
            return SQLITE_OK;
        checkpointer->handed_over = pages;
        if (start_thread(checkpointer))
            return SQLITE_OK;
    }
    checkpointer->handed_over = 0;
    copy_what_is_free(checkpointer, handle);
    return SQLITE_OK;
}

Checkpointer *checkpointer_new(Db *db)
{
    Checkpointer *checkpointer = g_new(Checkpointer, 1);
    *checkpointer = (Checkpointer){db, g_strdup(sqlite3_db_filename(db_handle(db), "main"))};
    limit_next_cut(checkpointer);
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
