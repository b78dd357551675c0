/* The changes to accounts and to sessions. */
#include "grader/core/accounts.h"

#include "grader/base/text.h"
#include "grader/contest/password.h"
#include "grader/core/change.h"

#define MIN_PASSWORD 8 /* characters */

/* A team may share one account among its machines. */
#define MAX_SESSIONS 64

Account *core_account(Core *core, const char *name)
{
    return store_account(core->db, name);
}

GPtrArray *core_accounts_after(Core *core, const char *name, int limit)
{
    return store_accounts_after(core->db, name, limit);
}

/* Accounts */

typedef struct {
    Change change;
    Core *core;
    const char *by; /* interned */
    char *name;
    AccountEdit edit;
    char *value; /* a password, until its hash takes its place */
} AccountChange;

static bool read_name(const char *name, GError **error)
{
    g_autofree char *shown = text_visible(name, -1);
    g_autofree char *trimmed = g_strstrip(g_strdup(shown));
    /* Basic authentication ends a name at its first colon. */
    if (g_str_equal(trimmed, name) && !strchr(name, ':') && strlen(name) <= MAX_ACCOUNT_NAME)
        return true;
    return fail(error, ERROR_INVALID,
                "\"%s\" cannot name an account. Use plain text, with no colon and no space at either end.", shown);
}

/* Spaces are kept, since a password may have them. */
static char *read_line(GBytes *typed, GError **error)
{
    size_t size = g_bytes_get_size(typed);
    const char *text = text_skip_bom(size ? g_bytes_get_data(typed, NULL) : "", &size);
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
        size--;
    if (size <= MAX_PASSWORD && g_utf8_validate_len(text, size, NULL) && !memchr(text, '\n', size))
        return g_strndup(text, size);
    fail(error, ERROR_INVALID, "Write one line of UTF-8 text, of at most %d bytes.", MAX_PASSWORD);
    return NULL;
}

static bool read_value(AccountChange *change, GBytes *typed, GError **error)
{
    static const char *const ROLES[] = {"submitter", "jury", "admin", NULL};
    static const char *const STATES[] = {"enabled", "disabled", NULL};
    change->value = read_line(typed, error);
    if (!change->value)
        return false;
    if (change->edit == EDIT_PASSWORD) {
        if (g_utf8_strlen(change->value, -1) < MIN_PASSWORD)
            return fail(error, ERROR_INVALID, "That password is too short. Use at least %d characters.", MIN_PASSWORD);
        return true;
    }
    g_autofree char *line = g_strstrip(change->value);
    change->value = g_ascii_strdown(line, -1);
    if (change->edit == EDIT_ROLE && !g_strv_contains(ROLES, change->value))
        return fail(error, ERROR_INVALID, "An account's role is submitter, jury or admin.");
    if (change->edit == EDIT_STATE && !g_strv_contains(STATES, change->value))
        return fail(error, ERROR_INVALID, "An account's state is enabled or disabled.");
    return true;
}

/* Gives the word for the ledger. */
static const char *store_edit(Db *db, const AccountChange *change, Account account)
{
    switch (change->edit) {
    case EDIT_MAKE:
        store_put_account(db, &account);
        return "made";
    case EDIT_REMOVE:
        store_remove_account(db, account.name);
        return "removed";
    case EDIT_PASSWORD:
        account.hash = change->value;
        store_put_account(db, &account);
        return "password";
    case EDIT_ROLE:
        account.role = change->value;
        store_put_account(db, &account);
        return change->value;
    default:
        account.disabled = g_str_equal(change->value, "disabled");
        store_put_account(db, &account);
        return change->value;
    }
}

static void apply_edit(Core *core, Change *parked)
{
    const AccountChange *change = (AccountChange *)parked;
    g_autoptr(Account) stored = store_account(core->db, change->name);
    if (stored && change->edit == EDIT_MAKE) {
        fail(&parked->error, ERROR_CONFLICT, "That account exists already.");
        return;
    }
    if (!stored && change->edit != EDIT_MAKE) {
        fail(&parked->error, ERROR_NOT_FOUND, "That account has been removed.");
        return;
    }
    const char *word = store_edit(core->db, change, stored ? *stored : (Account){change->name, .role = "submitter"});
    if (change->edit != EDIT_ROLE && !g_str_equal(word, "enabled"))
        store_remove_sessions_of(core->db, change->name);
    ledger_add(core->ledger, "account", 0, "", change->name,
               json_pack("{ss so}", "change", word, "by", json_text(change->by, -1)));
}

static void settle_edit(Core *core, Change *parked)
{
    AccountChange *change = (AccountChange *)parked;
    g_free(change->name);
    password_free(change->value);
}

static void park_or_refuse(void *data)
{
    AccountChange *change = data;
    if (!change->change.error) {
        change_park(change->core, &change->change);
        return;
    }
    change_refuse(change->change.done, change->change.data, change->change.error);
    settle_edit(change->core, &change->change);
    g_error_free(change->change.error);
    g_free(change);
}

static void hash_value(void *data)
{
    AccountChange *change = data;
    char *password = change->value;
    change->value = password_hash(password, &change->change.error);
    password_free(password);
}

void core_edit_account(Core *core, const Caller *caller, const char *name, AccountEdit edit, GBytes *typed,
                       CoreDone done, void *data)
{
    AccountChange *change = g_new(AccountChange, 1);
    *change = (AccountChange){{apply_edit, settle_edit, done, data, .rewind = change_needs_no_rewinding},
                              core,
                              caller->name,
                              g_strdup(name),
                              edit};
    if (edit == EDIT_MAKE)
        read_name(name, &change->change.error);
    else if (typed)
        read_value(change, typed, &change->change.error);
    if (edit == EDIT_PASSWORD && !change->change.error)
        core_offload(core, hash_value, park_or_refuse, change);
    else
        park_or_refuse(change);
}

/* Sessions */

typedef struct {
    Change change;
    char *token_hash;
    char *name, *password_hash; /* NULL to end it */
} SessionChange;

char *core_session(Core *core, const char *token_hash)
{
    return store_session_name(core->db, token_hash, core_wall_time(core) - core->settings->session_time);
}

static void apply_session(Core *core, Change *parked)
{
    const SessionChange *change = (SessionChange *)parked;
    if (change->name)
        store_add_session(core->db, change->token_hash, change->name, change->password_hash, core_wall_time(core),
                          MAX_SESSIONS);
    else
        store_remove_session(core->db, change->token_hash);
}

static void settle_session(Core *core, Change *parked)
{
    SessionChange *change = (SessionChange *)parked;
    g_free(change->token_hash);
    g_free(change->name);
    g_free(change->password_hash);
}

void core_open_session(Core *core, const char *token_hash, const char *name, const char *password_hash, CoreDone done,
                       void *data)
{
    SessionChange *change = g_new(SessionChange, 1);
    *change = (SessionChange){{apply_session, settle_session, done, data, .rewind = change_needs_no_rewinding},
                              g_strdup(token_hash),
                              g_strdup(name),
                              g_strdup(password_hash)};
    change_park(core, &change->change);
}

void core_end_session(Core *core, const char *token_hash, CoreDone done, void *data)
{
    core_open_session(core, token_hash, NULL, NULL, done, data);
}
