/* The SQL behind messages. */
#include "grader/store/messages.h"

void store_add_message(Db *db, MessageRow *row)
{
    row->id = db_number(db, "SELECT max(id) FROM messages WHERE contest = ?", "s", row->contest) + 1;
    db_write(db, "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "siissssis", row->contest, row->id,
             row->reply_to, row->from, row->to, row->problem, row->made_by, row->made_at, row->text);
}

void store_each_message(Db *db, const char *contest, void (*visit)(const MessageRow *row, void *data), void *data)
{
    g_autoptr(Query) query = db_query(db,
                                      "SELECT id, reply_to, from_team, to_team, problem, made_by, made_at, text"
                                      " FROM messages WHERE contest = ? ORDER BY id",
                                      "s", contest);
    while (db_next(db, query)) {
        MessageRow row = {
            .contest = contest,
            .id = sqlite3_column_int64(query, 0),
            .reply_to = sqlite3_column_int64(query, 1),
            .from = query_text(query, 2),
            .to = query_text(query, 3),
            .problem = query_text(query, 4),
            .made_by = query_text(query, 5),
            .made_at = sqlite3_column_int64(query, 6),
            .text = query_text(query, 7),
        };
        visit(&row, data);
    }
}

bool store_message_repeats(Db *db, const MessageRow *row)
{
    if (row->from)
        return db_number(
            db,
            "SELECT 1 FROM messages q WHERE contest = ?1 AND from_team = ?2 AND problem IS ?3 AND text = ?4"
            " AND NOT EXISTS (SELECT 1 FROM messages a WHERE a.contest = ?1 AND a.reply_to = q.id)",
            "ssss", row->contest, row->from, row->problem, row->text);
    if (!row->reply_to)
        return false;
    return db_number(db,
                     "SELECT to_team IS ?3 AND text = ?4 FROM messages WHERE contest = ?1 AND reply_to = ?2"
                     " ORDER BY id DESC LIMIT 1",
                     "siss", row->contest, row->reply_to, row->to, row->text);
}

gint64 store_question_count(Db *db, const char *contest, const char *team)
{
    return db_number(db, "SELECT count(*) FROM messages WHERE contest = ? AND from_team = ?", "ss", contest, team);
}
