/* The state folder's lock, and the database's schema. */
#include "grader/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"

/* A daemon that was just killed may take a moment to let go. */
#define LOCK_TRIES 100
#define LOCK_PAUSE (20 * G_TIME_SPAN_MILLISECOND)

#define RESULT_COLUMNS                                                                                                 \
    "serial INTEGER NOT NULL, attempt INTEGER NOT NULL, finished_at INTEGER NOT NULL, version TEXT NOT NULL,"          \
    "verdict TEXT NOT NULL, score TEXT NOT NULL, points TEXT NOT NULL, line TEXT NOT NULL,"                            \
    "sha256 TEXT NOT NULL, details BLOB NOT NULL"

/* Step N takes a database from user_version N to N + 1. A released step is never edited: add another.
 * A blob is its table's last column, so that reading the others never walks through it. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL, problem TEXT NOT NULL,"
    "  version TEXT NOT NULL, language TEXT NOT NULL, max_score TEXT NOT NULL, score_mode TEXT NOT NULL,"
    "  fingerprint TEXT NOT NULL, user TEXT, contest TEXT, guid TEXT, origin TEXT, submitted_at INTEGER NOT NULL,"
    "  sha256 TEXT NOT NULL, source BLOB NOT NULL);"
    "CREATE INDEX runs_by_name ON runs (owner, name);"
    "CREATE INDEX runs_by_owner ON runs (owner) WHERE owner != '';"
    "CREATE INDEX runs_by_guid ON runs (guid) WHERE guid IS NOT NULL;"
    "CREATE TABLE unfinished (run_id INTEGER PRIMARY KEY, position INTEGER NOT NULL, attempt_base INTEGER NOT NULL,"
    "  queued_at INTEGER NOT NULL, level INTEGER NOT NULL, attempts_left INTEGER NOT NULL,"
    "  audience INTEGER NOT NULL, language TEXT NOT NULL);"
    "CREATE TABLE results (run_id INTEGER PRIMARY KEY, " RESULT_COLUMNS ");"
    "CREATE TABLE history (run_id INTEGER NOT NULL, " RESULT_COLUMNS ", UNIQUE (run_id, serial));"
    "CREATE TABLE artifacts (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, serial INTEGER NOT NULL,"
    "  name TEXT NOT NULL, finished_at INTEGER NOT NULL, sha256 TEXT NOT NULL, data BLOB NOT NULL,"
    "  UNIQUE (run_id, serial, name));"
    "CREATE TABLE names (owner TEXT NOT NULL, name TEXT NOT NULL, run_id INTEGER NOT NULL, refusal TEXT,"
    "  PRIMARY KEY (owner, name)) WITHOUT ROWID;"
    "CREATE INDEX names_refused ON names (owner, name) WHERE refusal IS NOT NULL;"
    "CREATE TABLE problems (alias TEXT PRIMARY KEY, version TEXT NOT NULL, from_folder TEXT) WITHOUT ROWID;"
    "CREATE TABLE outbox (run_id INTEGER PRIMARY KEY, serial INTEGER NOT NULL);"
    "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE ledger (seq INTEGER PRIMARY KEY, start INTEGER NOT NULL, line TEXT NOT NULL);",

    /* Not released yet, so it may grow. */
    "ALTER TABLE unfinished RENAME COLUMN language TO requirements;"
    "UPDATE unfinished SET requirements = requirements || iif(audience = 1, ' +gradefs', ' +libinteractive')"
    "  WHERE audience != 0;"
    "ALTER TABLE unfinished DROP COLUMN audience;"
    "CREATE TABLE large_blobs (id INTEGER PRIMARY KEY, size INTEGER NOT NULL, loose INTEGER NOT NULL);"
    "CREATE INDEX loose_blobs ON large_blobs (id) WHERE loose;"
    "CREATE TABLE pieces (blob_id INTEGER NOT NULL, start INTEGER NOT NULL, data BLOB NOT NULL,"
    "  UNIQUE (blob_id, start));"
    "CREATE TABLE rulings (run_id INTEGER NOT NULL, kind TEXT NOT NULL, verdict TEXT, score TEXT, reason TEXT NOT NULL,"
    "  made_by TEXT NOT NULL, made_at INTEGER NOT NULL, PRIMARY KEY (run_id, kind)) WITHOUT ROWID;"
    "CREATE INDEX artifacts_by_time ON artifacts (finished_at);"
    "CREATE TABLE projects (run_id INTEGER PRIMARY KEY, file_count INTEGER NOT NULL,"
    "  language_is_given INTEGER NOT NULL, needs_make INTEGER NOT NULL);"
    "CREATE TABLE project_files (run_id INTEGER NOT NULL, name TEXT NOT NULL, size INTEGER NOT NULL,"
    "  PRIMARY KEY (run_id, name)) WITHOUT ROWID;"
    "CREATE TABLE package_names (name TEXT PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE contests (id TEXT PRIMARY KEY, digest TEXT NOT NULL, folder_seal TEXT, passwords_seal TEXT,"
    "  warnings TEXT NOT NULL, handouts TEXT NOT NULL, model TEXT NOT NULL);"
    "CREATE TABLE contest_decisions (id INTEGER PRIMARY KEY, contest TEXT NOT NULL, made_at INTEGER NOT NULL,"
    "  made_by TEXT NOT NULL, line TEXT NOT NULL, length INTEGER NOT NULL);"
    "CREATE TABLE subtasks (run_id INTEGER PRIMARY KEY, scores TEXT NOT NULL);"
    "CREATE TABLE messages (contest TEXT NOT NULL, id INTEGER NOT NULL, reply_to INTEGER NOT NULL, from_team TEXT,"
    "  to_team TEXT, problem TEXT, made_by TEXT NOT NULL, made_at INTEGER NOT NULL, text TEXT NOT NULL,"
    "  UNIQUE (contest, id));"
    "CREATE INDEX messages_by_team ON messages (contest, from_team);"
    "CREATE INDEX messages_by_question ON messages (contest, reply_to);"
    "CREATE TABLE stagings (id INTEGER PRIMARY KEY AUTOINCREMENT, contest TEXT NOT NULL, name TEXT NOT NULL,"
    "  applied INTEGER NOT NULL, made_at INTEGER NOT NULL, selection BLOB NOT NULL, UNIQUE (contest, name));"
    "CREATE TABLE staged_runs (run_id INTEGER PRIMARY KEY, staging INTEGER NOT NULL, state INTEGER NOT NULL,"
    "  version TEXT NOT NULL, language TEXT NOT NULL, requirements TEXT NOT NULL, serial INTEGER NOT NULL,"
    "  subtasks TEXT);"
    "CREATE INDEX staged_in_order ON staged_runs (staging);"
    "CREATE INDEX staged_by_state ON staged_runs (staging, state);"
    "CREATE TABLE spent_attempts (run_id INTEGER PRIMARY KEY, attempt INTEGER NOT NULL);"
    "CREATE TABLE accounts (name TEXT PRIMARY KEY, hash TEXT, given_hash TEXT, given_by TEXT,"
    "  role TEXT NOT NULL DEFAULT 'submitter', disabled INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;"
    "CREATE TABLE sessions (token_hash TEXT PRIMARY KEY, name TEXT NOT NULL, password_hash TEXT NOT NULL,"
    "  opened_at INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX sessions_by_name ON sessions (name, opened_at);"
    "CREATE TABLE sliced_changes (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, argument TEXT,"
    "  next_run INTEGER NOT NULL, runs BLOB NOT NULL);",
};

/* Written over the last one, so that it needs no room on the disk. */
static bool sign_lock(int fd, const char *path, GError **error)
{
    g_autofree char *pid = g_strdup_printf("%d\n", getpid());
    if (!fd_write_all(fd, pid, strlen(pid)) || ftruncate(fd, (off_t)strlen(pid)) != 0)
        return fail_errno(error, "Cannot write %s", path);
    return true;
}

int store_lock(const char *state, GError **error)
{
    if (!atomic_make_folder(state, 0700, error))
        return -1;
    g_autofree char *path = g_build_filename(state, "lock", NULL);
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    for (int tries = 0; fd >= 0 && tries < LOCK_TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return sign_lock(fd, path, error) ? g_steal_fd(&fd) : -1;
        if (errno != EWOULDBLOCK)
            break;
        g_usleep(LOCK_PAUSE);
        errno = EWOULDBLOCK;
    }
    if (errno == EWOULDBLOCK)
        fail(error, ERROR_CONFLICT, "Another gradefs is using %s. Stop it, or choose another folder with --state.",
             state);
    else
        fail_errno(error, "Cannot lock %s", path);
    return -1;
}

/* The schema's version, or -1. */
static gint64 read_version(Db *db, const char *path, GError **error)
{
    gint64 version = db_number(db, "PRAGMA user_version", "");
    if (!db_check(db, error))
        return -1;
    if (version >= 0 && version <= (gint64)G_N_ELEMENTS(MIGRATIONS))
        return version;
    fail(error, ERROR_FAILED, "%s was written by a newer gradefs (format %" G_GINT64_FORMAT "). Upgrade gradefs.", path,
         version);
    return -1;
}

static bool migrate(Db *db, const char *path, GError **error)
{
    gint64 version = read_version(db, path, error);
    if (version < 0)
        return false;
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA cache_size = -4096; PRAGMA temp_store = MEMORY");
    for (; version < (gint64)G_N_ELEMENTS(MIGRATIONS); version++) {
        g_autofree char *script = g_strdup_printf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT",
                                                  MIGRATIONS[version], (int)version + 1);
        db_script(db, script);
    }
    return db_commit(db, error);
}

/* SQLite gives its other files the mode of this one. */
static bool create_private(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "Cannot open %s", path);
    return true;
}

Db *store_open(const char *state, GError **error)
{
    g_autofree char *path = state ? g_build_filename(state, STORE_DATABASE, NULL) : g_strdup(":memory:");
    if (state && !create_private(path, error))
        return NULL;
    g_autoptr(Db) db = db_open(path, false, error);
    if (!db || !migrate(db, path, error) || (state && !atomic_sync(state, error)))
        return NULL;
    db_hold_reads(db, true);
    return g_steal_pointer(&db);
}

Db *store_copy(Db *source, const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, STORE_DATABASE, NULL);
    g_autoptr(Db) db = create_private(path, error) ? db_open(path, false, error) : NULL;
    return db && db_copy(source, db, error) && migrate(db, path, error) ? g_steal_pointer(&db) : NULL;
}

Db *store_open_read_only(const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, STORE_DATABASE, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        fail(error, ERROR_NOT_FOUND, "%s is not a state folder that you can read: there is no %s in it.", state,
             STORE_DATABASE);
        return NULL;
    }
    g_autoptr(Db) db = db_open(path, true, error);
    gint64 version = db ? read_version(db, path, error) : -1;
    if (version > 0)
        return g_steal_pointer(&db);
    if (version == 0)
        fail(error, ERROR_INVALID, "%s is empty, or is not a grader's database.", path);
    return NULL;
}
