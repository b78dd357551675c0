/* The SQL behind staged rejudges. */
#include "grader/store/stagings.h"

#include "grader/store/pieces.h"
#include "grader/store/rulings.h"

#define SELECT_STAGING "SELECT id, contest, name, applied, made_at FROM stagings"

/* Stagings */

void staging_free(Staging *staging)
{
    g_free(staging->contest);
    g_free(staging->name);
    g_free(staging);
}

static Staging *read_staging(Db *db, Query *query)
{
    if (!db_next(db, query))
        return NULL;
    Staging *staging = g_new(Staging, 1);
    *staging = (Staging){
        .id = sqlite3_column_int64(query, 0),
        .contest = g_strdup(query_text(query, 1)),
        .name = g_strdup(query_text(query, 2)),
        .applied = sqlite3_column_int(query, 3),
        .made_at = sqlite3_column_int64(query, 4),
    };
    return staging;
}

gint64 store_add_staging(Db *db, const char *contest, const char *name, gint64 made_at)
{
    db_write(db, "INSERT INTO stagings VALUES (NULL, ?, ?, 0, ?, x'')", "ssi", contest, name, made_at);
    return sqlite3_last_insert_rowid(db_handle(db));
}

void store_mark_staging_applied(Db *db, gint64 id)
{
    db_write(db, "UPDATE stagings SET applied = 1, selection = x'' WHERE id = ?", "i", id);
}

void store_delete_staging(Db *db, gint64 id)
{
    db_write(db, "DELETE FROM stagings WHERE id = ?", "i", id);
}

Staging *store_staging(Db *db, gint64 id)
{
    g_autoptr(Query) query = db_query(db, SELECT_STAGING " WHERE id = ?", "i", id);
    return read_staging(db, query);
}

Staging *store_staging_named(Db *db, const char *contest, const char *name)
{
    g_autoptr(Query) query = db_query(db, SELECT_STAGING " WHERE contest = ? AND name = ?", "ss", contest, name);
    return read_staging(db, query);
}

Staging *store_staging_after(Db *db, const char *contest, const char *name)
{
    g_autoptr(Query) query =
        db_query(db, SELECT_STAGING " WHERE contest = ? AND name > ? ORDER BY name LIMIT 1", "ss", contest, name);
    return read_staging(db, query);
}

Staging *store_open_staging_after(Db *db, gint64 id)
{
    g_autoptr(Query) query = db_query(db, SELECT_STAGING " WHERE NOT applied AND id > ? ORDER BY id LIMIT 1", "i", id);
    return read_staging(db, query);
}

gint64 store_open_staging_count(Db *db)
{
    return db_number(db, "SELECT count(*) FROM stagings WHERE NOT applied", "");
}

Staging *store_staging_with_run_of(Db *db, const char *contest)
{
    gint64 id = db_number(db,
                          "SELECT staging FROM staged_runs CROSS JOIN runs ON runs.id = run_id"
                          " WHERE owner >= ?1 || '/' AND owner < ?1 || '0' LIMIT 1",
                          "s", contest);
    return store_staging(db, id);
}

GBytes *store_staging_selection(Db *db, gint64 id)
{
    g_autoptr(Query) query = db_query(db, "SELECT selection FROM stagings WHERE id = ?", "i", id);
    return store_read_blob(db, query) ?: g_bytes_new(NULL, 0);
}

void store_set_staging_selection(Db *db, gint64 id, GBytes *runs)
{
    db_write(db, "UPDATE stagings SET selection = ? WHERE id = ?", "bi", runs, id);
}

#define STAGED_IS_IGNORED SQL_IS_IGNORED("s.run_id")

bool store_staging_is_judging(Db *db, gint64 id)
{
    return db_number(db,
                     "SELECT 1 FROM sliced_changes WHERE kind = '" SLICES_OF_SELECTING "'"
                     " AND CAST(argument AS INTEGER) = ?1"
                     " UNION ALL SELECT 1 FROM staged_runs WHERE staging = ?1 AND state = ?2"
                     " UNION ALL SELECT 1 FROM staged_runs s WHERE staging = ?1 AND state = ?3"
                     " AND NOT " STAGED_IS_IGNORED " LIMIT 1",
                     "inn", id, STAGED_QUEUED, STAGED_DEFERRED);
}

/* Their runs */

void staged_run_free(StagedRun *staged)
{
    g_free(staged->version);
    g_free(staged->language);
    g_free(staged->requirements);
    g_free(staged->subtasks);
    g_free(staged);
}

void store_put_staged_run(Db *db, const StagedRun *staged)
{
    db_write(db, "REPLACE INTO staged_runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "iinsssis", staged->run_id,
             staged->staging, staged->state, staged->version, staged->language, staged->requirements, staged->serial,
             staged->subtasks);
}

StagedRun *store_staged_run(Db *db, gint64 run_id)
{
    g_autoptr(Query) query = db_query(
        db,
        "SELECT staging, state, version, language, requirements, serial, subtasks FROM staged_runs WHERE run_id = ?",
        "i", run_id);
    if (!db_next(db, query))
        return NULL;
    StagedRun *staged = g_new(StagedRun, 1);
    *staged = (StagedRun){
        .run_id = run_id,
        .staging = sqlite3_column_int64(query, 0),
        .state = (StagedState)sqlite3_column_int(query, 1),
        .version = g_strdup(query_text(query, 2)),
        .language = g_strdup(query_text(query, 3)),
        .requirements = g_strdup(query_text(query, 4)),
        .serial = sqlite3_column_int64(query, 5),
        .subtasks = g_strdup(query_text(query, 6)),
    };
    return staged;
}

void store_list_staged_runs(Db *db, gint64 staging, gint64 after, int limit, GArray *ids)
{
    g_autoptr(Query) query = db_query(db,
                                      "SELECT run_id FROM staged_runs INDEXED BY staged_in_order"
                                      " WHERE staging = ? AND run_id > ? ORDER BY run_id LIMIT ?",
                                      "iin", staging, after, limit);
    while (db_next(db, query)) {
        gint64 id = sqlite3_column_int64(query, 0);
        g_array_append_val(ids, id);
    }
}

gint64 store_count_staged_runs(Db *db, gint64 staging, StagedState state)
{
    return db_number(db, "SELECT count(*) FROM staged_runs WHERE staging = ? AND state = ?", "in", staging, state);
}

void staged_run_lay_terms(const StagedRun *staged, Run *run)
{
    g_free(run->version);
    run->version = g_strdup(staged->version);
    g_free(run->language);
    run->language = g_strdup(staged->language);
}

void store_adopt_staged_result(Db *db, const StagedRun *staged, const Result *result)
{
    gint64 id = staged->run_id;
    db_write(db, "INSERT INTO history SELECT * FROM results WHERE run_id = ?", "i", id);
    db_write(db,
             "REPLACE INTO results SELECT run_id, ?3, attempt, ?4, version, verdict, score, points, line, sha256,"
             " details FROM history WHERE run_id = ?1 AND serial = ?2",
             "iiii", id, staged->serial, result->serial, result->finished_at);
    db_write(db, "DELETE FROM history WHERE run_id = ? AND serial = ?", "ii", id, staged->serial);
    db_write(db, "UPDATE artifacts SET serial = ?3 WHERE run_id = ?1 AND serial = ?2", "iii", id, staged->serial,
             result->serial);
    db_write(db, "DELETE FROM staged_runs WHERE run_id = ?", "i", id);
}

#define BLOBS_OF_RESULT(table, column)                                                                                 \
    "SELECT " LARGE_BLOB_IN(column) " FROM " table " WHERE run_id = ?1 AND serial = ?2"

void store_delete_staged_run(Db *db, const StagedRun *staged)
{
    gint64 id = staged->run_id;
    db_write(db, "DELETE FROM staged_runs WHERE run_id = ?", "i", id);
    if (!staged->serial)
        return;
    db_write(db,
             "UPDATE large_blobs SET loose = 1"
             " WHERE id IN (" BLOBS_OF_RESULT("history", "details") " UNION " BLOBS_OF_RESULT("artifacts", "data") ")",
             "ii", id, staged->serial);
    db_write(db, "DELETE FROM history WHERE run_id = ? AND serial = ?", "ii", id, staged->serial);
    db_write(db, "DELETE FROM artifacts WHERE run_id = ? AND serial = ?", "ii", id, staged->serial);
}

gint64 store_spent_attempt(Db *db, gint64 run_id)
{
    return db_number(db, "SELECT attempt FROM spent_attempts WHERE run_id = ?", "i", run_id);
}

void store_spend_attempt(Db *db, gint64 run_id, gint64 attempt)
{
    db_write(db, "REPLACE INTO spent_attempts VALUES (?, ?)", "ii", run_id, attempt);
}
