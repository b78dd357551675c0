/* The SQL behind contests and accounts. */
#include "grader/store/contest_records.h"

#include <string.h>

const char *run_contest(const Run *run)
{
    return strstr(run->owner, CONTEST_SEPARATOR) && strstr(run->problem, CONTEST_SEPARATOR) ? run->contest : NULL;
}

void contest_row_clear(ContestRow *row)
{
    char *texts[] = {row->id,       row->digest,   row->folder_seal, row->passwords_seal,
                     row->warnings, row->handouts, row->model};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

void store_put_contest(Db *db, const ContestRow *row)
{
    db_write(db,
             "REPLACE INTO contests VALUES (?1, ?2, coalesce(?3, (SELECT folder_seal FROM contests WHERE id = ?1)),"
             " ?4, ?5, ?6, ?7)",
             "sssssss", row->id, row->digest, row->folder_seal, row->passwords_seal, row->warnings, row->handouts,
             row->model);
}

bool store_contest(Db *db, const char *id, ContestRow *row)
{
    g_autoptr(Query) query = db_query(
        db, "SELECT id, digest, folder_seal, passwords_seal, warnings, handouts, model FROM contests WHERE id = ?", "s",
        id);
    if (!db_next(db, query))
        return false;
    char **texts[] = {&row->id,       &row->digest,   &row->folder_seal, &row->passwords_seal,
                      &row->warnings, &row->handouts, &row->model};
    for (int column = 0; column < (int)G_N_ELEMENTS(texts); column++)
        *texts[column] = g_strdup(query_text(query, column));
    return true;
}

char *store_contest_after(Db *db, const char *id)
{
    return db_text(db, "SELECT min(id) FROM contests WHERE id > ?", "s", id);
}

char *store_contest_warnings(Db *db, const char *id)
{
    return db_text(db, "SELECT warnings FROM contests WHERE id = ?", "s", id);
}

void store_add_decision(Db *db, const char *contest, const DecisionRow *row)
{
    db_write(db, "INSERT INTO contest_decisions VALUES (NULL, ?, ?, ?, ?, ?)", "sissi", contest, row->made_at,
             row->made_by, row->line, row->length);
}

void store_each_decision(Db *db, const char *contest, void (*visit)(const DecisionRow *row, void *data), void *data)
{
    g_autoptr(Query) query = db_query(
        db, "SELECT made_at, made_by, line, length FROM contest_decisions WHERE contest = ? ORDER BY id", "s", contest);
    while (db_next(db, query)) {
        DecisionRow row = {sqlite3_column_int64(query, 0), query_text(query, 1), query_text(query, 2),
                           sqlite3_column_int64(query, 3)};
        visit(&row, data);
    }
}

/* "0" is the character after the slash. */
void store_runs_of_contest(Db *db, const char *contest, GArray *ids)
{
    g_autoptr(Query) query = db_query(db,
                                      "SELECT id FROM runs INDEXED BY runs_by_owner"
                                      " WHERE owner != '' AND owner >= ?1 || '/' AND owner < ?1 || '0' ORDER BY id",
                                      "s", contest);
    while (db_next(db, query)) {
        gint64 id = sqlite3_column_int64(query, 0);
        g_array_append_val(ids, id);
    }
}

GPtrArray *store_problems_like(Db *db, const char *alias)
{
    GPtrArray *aliases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Query) query = db_query(db, "SELECT alias FROM problems WHERE alias = ? COLLATE NOCASE", "s", alias);
    while (db_next(db, query))
        g_ptr_array_add(aliases, g_strdup(query_text(query, 0)));
    return aliases;
}

void store_set_subtasks(Db *db, gint64 run_id, const char *scores)
{
    if (scores)
        db_write(db, "REPLACE INTO subtasks VALUES (?, ?)", "is", run_id, scores);
    else
        db_write(db, "DELETE FROM subtasks WHERE run_id = ?", "i", run_id);
}

char *store_subtasks(Db *db, gint64 run_id)
{
    return db_text(db, "SELECT scores FROM subtasks WHERE run_id = ?", "i", run_id);
}

void store_give_password(Db *db, const char *name, const char *hash, const char *contest)
{
    db_write(db,
             "INSERT INTO accounts (name, hash, given_hash, given_by) VALUES (?1, ?2, ?2, ?3)"
             " ON CONFLICT DO UPDATE SET hash = iif(role = 'submitter', ?2, hash), given_hash = ?2, given_by = ?3",
             "sss", name, hash, contest);
}

char *store_given_password(Db *db, const char *name)
{
    return db_text(db, "SELECT given_hash FROM accounts WHERE name = ?", "s", name);
}

char *store_password_giver(Db *db, const char *name)
{
    return db_text(db, "SELECT given_by FROM accounts WHERE name = ?", "s", name);
}
