/* Accounts and sessions, as they are stored. grader/logins/ decides whom they let in.
 *
 * A change to an account is a ledger line, which never holds a password or its hash. Sessions are not in the ledger. */
#pragma once

#include "grader/core/caller.h"
#include "grader/core/core.h"
#include "grader/store/accounts.h"

#define MAX_ACCOUNT_NAME 255 /* bytes */
#define MAX_PASSWORD 1024    /* bytes */

Account *core_account(Core *core, const char *name);
GPtrArray *core_accounts_after(Core *core, const char *name, int limit);

typedef enum {
    EDIT_MAKE,
    EDIT_REMOVE,
    EDIT_PASSWORD, /* hashed on another thread */
    EDIT_ROLE,     /* submitter, jury or admin */
    EDIT_STATE,    /* enabled or disabled */
} AccountEdit;

/* `typed` is one line, or NULL for the first two. */
void core_edit_account(Core *core, const Caller *caller, const char *name, AccountEdit edit, GBytes *typed,
                       CoreDone done, void *data);

/* The name of the account, unless the session has ended. */
char *core_session(Core *core, const char *token_hash);

/* `password_hash` is that of the password that was checked. */
void core_open_session(Core *core, const char *token_hash, const char *name, const char *password_hash, CoreDone done,
                       void *data);
void core_end_session(Core *core, const char *token_hash, CoreDone done, void *data);
