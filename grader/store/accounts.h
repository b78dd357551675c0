/* The rows of accounts and their sessions. Failures follow db.h: they show at the commit. */
#pragma once

#include "grader/store/db.h"

/* Owns its members. */
typedef struct {
    char *name;
    char *hash; /* of its password; NULL if it has none */
    char *role;
    bool disabled;
} Account;

void account_free(Account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_free)

Account *store_account(Db *db, const char *name);                     /* NULL if there is none */
GPtrArray *store_accounts_after(Db *db, const char *name, int limit); /* names, in order */
void store_put_account(Db *db, const Account *account);
void store_remove_account(Db *db, const char *name);

/* A session is known only by its token's hash, and counts only while the account has the password that opened it.
 * Times are microseconds since 1970. Adding one removes all but the account's newest `most`. */
void store_add_session(Db *db, const char *token_hash, const char *name, const char *password_hash, gint64 now,
                       int most);
char *store_session_name(Db *db, const char *token_hash, gint64 opened_after);
void store_remove_session(Db *db, const char *token_hash);
void store_remove_sessions_of(Db *db, const char *name);
