/* The SQL behind logins. */
#include "grader/store/accounts.h"

void account_free(Account *account)
{
    g_free(account->name);
    g_free(account->hash);
    g_free(account->role);
    g_free(account);
}

Account *store_account(Db *db, const char *name)
{
    g_autoptr(Query) query = db_query(db, "SELECT hash, role, disabled FROM accounts WHERE name = ?", "s", name);
    if (!db_next(db, query))
        return NULL;
    Account *account = g_new(Account, 1);
    *account = (Account){g_strdup(name), g_strdup(query_text(query, 0)), g_strdup(query_text(query, 1)),
                         sqlite3_column_int(query, 2)};
    return account;
}

GPtrArray *store_accounts_after(Db *db, const char *name, int limit)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Query) query =
        db_query(db, "SELECT name FROM accounts WHERE name > ? ORDER BY name LIMIT ?", "sn", name, limit);
    while (db_next(db, query))
        g_ptr_array_add(names, g_strdup(query_text(query, 0)));
    return names;
}

void store_put_account(Db *db, const Account *account)
{
    db_write(db,
             "INSERT INTO accounts (name, hash, role, disabled) VALUES (?1, ?2, ?3, ?4)"
             " ON CONFLICT DO UPDATE SET hash = ?2, role = ?3, disabled = ?4",
             "sssn", account->name, account->hash, account->role, (int)account->disabled);
}

void store_remove_account(Db *db, const char *name)
{
    db_write(db, "DELETE FROM accounts WHERE name = ?", "s", name);
}

void store_add_session(Db *db, const char *token_hash, const char *name, const char *password_hash, gint64 now,
                       int most)
{
    db_write(db,
             "DELETE FROM sessions WHERE token_hash IN"
             " (SELECT token_hash FROM sessions WHERE name = ? ORDER BY opened_at DESC LIMIT -1 OFFSET ?)",
             "sn", name, most - 1);
    db_write(db, "INSERT INTO sessions VALUES (?, ?, ?, ?)", "sssi", token_hash, name, password_hash, now);
}

char *store_session_name(Db *db, const char *token_hash, gint64 opened_after)
{
    return db_text(db,
                   "SELECT name FROM sessions JOIN accounts USING (name)"
                   " WHERE token_hash = ? AND opened_at > ? AND password_hash = hash",
                   "si", token_hash, opened_after);
}

void store_remove_session(Db *db, const char *token_hash)
{
    db_write(db, "DELETE FROM sessions WHERE token_hash = ?", "s", token_hash);
}

void store_remove_sessions_of(Db *db, const char *name)
{
    db_write(db, "DELETE FROM sessions WHERE name = ?", "s", name);
}
