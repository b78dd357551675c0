/* The SQL behind rulings. */
#include "grader/store/rulings.h"

static const char *const KIND_NAMES[] = {[RULING_OVERRIDE] = "override", [RULING_IGNORED] = "ignored"};

void ruling_free(Ruling *ruling)
{
    g_free(ruling->verdict);
    g_free(ruling->score);
    g_free(ruling->reason);
    g_free(ruling->made_by);
    g_free(ruling);
}

void store_put_ruling(Db *db, const Ruling *ruling)
{
    db_write(db, "REPLACE INTO rulings VALUES (?, ?, ?, ?, ?, ?, ?)", "isssssi", ruling->run_id,
             KIND_NAMES[ruling->kind], ruling->verdict, ruling->score, ruling->reason, ruling->made_by,
             ruling->made_at);
}

void store_delete_ruling(Db *db, gint64 run_id, RulingKind kind)
{
    db_write(db, "DELETE FROM rulings WHERE run_id = ? AND kind = ?", "is", run_id, KIND_NAMES[kind]);
}

Ruling *store_ruling(Db *db, gint64 run_id, RulingKind kind)
{
    g_autoptr(Query) query =
        db_query(db, "SELECT verdict, score, reason, made_by, made_at FROM rulings WHERE run_id = ? AND kind = ?", "is",
                 run_id, KIND_NAMES[kind]);
    if (!db_next(db, query))
        return NULL;
    Ruling *ruling = g_new(Ruling, 1);
    *ruling = (Ruling){
        .run_id = run_id,
        .kind = kind,
        .verdict = g_strdup(query_text(query, 0)),
        .score = g_strdup(query_text(query, 1)),
        .reason = g_strdup(query_text(query, 2)),
        .made_by = g_strdup(query_text(query, 3)),
        .made_at = sqlite3_column_int64(query, 4),
    };
    return ruling;
}

bool store_is_ruled(Db *db, gint64 run_id)
{
    return db_number(db, "SELECT 1 FROM rulings WHERE run_id = ?", "i", run_id);
}
