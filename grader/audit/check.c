/* The order of the checks, and those of the database's pages, its blobs and the problem folders. */
#include <errno.h>
#include <sys/stat.h>

#include "grader/audit/internal.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/problem/snapshot.h"
#include "grader/store/pieces.h"
#include "grader/store/store.h"

/* `rows` gives the rowid, the recorded hash, what users call the blob, and its id if it is in pieces. */
typedef struct {
    const char *table, *column, *rows;
} BlobColumn;

static const BlobColumn BLOBS[] = {
    {"runs", "source", "SELECT rowid, sha256, format('runs/%d/source', id), " LARGE_BLOB_IN("source") " FROM runs"},
    {"results", "details",
     "SELECT rowid, sha256, format('runs/%d/details.json', run_id), " LARGE_BLOB_IN("details") " FROM results"},
    {"history", "details",
     "SELECT rowid, sha256, format(iif(serial < 0, 'The staged result of run %d',"
     " 'runs/%d/history/%d/details.json'), run_id, serial), " LARGE_BLOB_IN("details") " FROM history"},
    {"artifacts", "data",
     "SELECT rowid, sha256, format('%s of result %d of run %d', name, serial, run_id), " LARGE_BLOB_IN(
         "data") " FROM artifacts"},
};

static void check_blobs(StateCheck *check, const BlobColumn *blobs)
{
    g_autoptr(Query) query = db_query(check->db, blobs->rows, "");
    while (db_next(check->db, query)) {
        Digest hash = {0};
        gint64 large_id = sqlite3_column_int64(query, 3);
        if (large_id)
            hash = store_hash_large_blob(check->db, large_id);
        else
            db_hash_blob(check->db, blobs->table, blobs->column, sqlite3_column_int64(query, 0), &hash);
        if (db_has_failed(check->db))
            break;
        check->findings->blobs++;
        if (g_strcmp0(hash.hex, query_text(query, 1)) != 0)
            check_fault(check, "%s does not match its SHA-256.", query_text(query, 2));
    }
    check_end_kind(check);
}

/* Versions that the bridge fetched are a cache, and are left out. */
static void check_versions_exist(StateCheck *check, const char *store)
{
    g_autoptr(Query) query = db_query(check->db,
                                      "SELECT version, min(problem) FROM (SELECT version, alias problem FROM problems"
                                      " UNION SELECT version, problem FROM runs WHERE origin IS NULL) GROUP BY version",
                                      "");
    while (db_next(check->db, query)) {
        g_autofree char *folder = g_build_filename(store, query_text(query, 0), NULL);
        if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
            check_fault(check, "%s, a version of the problem %s, is missing.", folder, query_text(query, 1));
    }
    check_end_kind(check);
}

static void check_versions_match(StateCheck *check, const char *store)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = file_list(store, &error);
    if (!names)
        check_fault(check, "%s", error->message);
    for (char **name = names; name && *name; name++) {
        if (!problem_is_version(*name))
            continue;
        g_autofree char *folder = g_build_filename(store, *name, NULL);
        g_autoptr(GError) cause = NULL;
        g_autofree char *hash = snapshot_hash(folder, &cause);
        check->findings->versions++;
        if (!hash)
            check_fault(check, "%s", cause->message);
        else if (!g_str_equal(hash, *name))
            check_fault(check, "%s was altered: its files do not hash to its name.", folder);
    }
    check_end_kind(check);
}

static bool open_ledger(StateCheck *check, GError **error)
{
    g_autofree char *path = g_build_filename(check->state, STORE_LEDGER, NULL);
    struct stat info;
    check->ledger = fopen(path, "re");
    if (!check->ledger && (errno == ENOENT || errno == ENOTDIR))
        return true;
    if (!check->ledger || fstat(fileno(check->ledger), &info) != 0)
        return fail_errno(error, "Cannot read %s", path);
    check->ledger_size = info.st_size;
    return true;
}

static bool check_all(StateCheck *check, GError **error)
{
    db_script(check->db, "PRAGMA temp_store = FILE; BEGIN");
    check_query(check, "SELECT 'The database is damaged: ' || integrity_check FROM pragma_integrity_check"
                       " WHERE integrity_check != 'ok'");
    if (!check_chain(check, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(BLOBS); i++)
        check_blobs(check, &BLOBS[i]);
    check_agreement(check);
    g_autofree char *store = g_build_filename(check->state, STORE_PROBLEMS, NULL);
    check_versions_exist(check, store);
    check->findings->runs = db_number(check->db, "SELECT count(*) FROM runs", "");
    if (!db_commit(check->db, error))
        return false;
    check_versions_match(check, store);
    return true;
}

static bool open_and_check(StateCheck *check, GError **error)
{
    if (!open_ledger(check, error))
        return false;
    check->db = store_open_read_only(check->state, error);
    if (!check->db)
        return false;
    db_stop_when(check->db, check->findings->stop);
    return check_all(check, error);
}

bool check_state(const char *state, Findings *findings, GError **error)
{
    StateCheck check = {state, findings};
    g_autoptr(GError) cause = NULL;
    bool done = open_and_check(&check, &cause);
    g_clear_pointer(&check.db, db_close);
    g_clear_pointer(&check.ledger, fclose);
    if (done)
        return true;
    if (error_code(cause) != ERROR_DAMAGED && error_code(cause) != ERROR_INVALID) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    check_fault(&check, "%s", cause->message);
    return true;
}
