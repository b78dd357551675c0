/* Logins, and the sessions that keep them. */
#include "grader/logins/internal.h"

#define TOKEN_BYTES 32

Login *login_new(const Account *account, GError **error)
{
    if (account->disabled) {
        fail(error, ERROR_UNAUTHENTICATED, "This account is disabled. Ask an organiser.");
        return NULL;
    }
    Login *login = g_new(Login, 1);
    Caller caller = {role_parse(account->role), g_intern_string(account->name), .by_password = true};
    *login = (Login){caller, g_strdup(account->hash)};
    return login;
}

void login_free(Login *login)
{
    g_free(login->password_hash);
    g_free(login);
}

/* A database that cannot be read must not look like a logout. */
static bool has_ended(Logins *logins, GError **error)
{
    if (!core_check(logins->core, error))
        return false;
    return fail(error, ERROR_UNAUTHENTICATED, "Your login has ended. Log in again.");
}

bool logins_holds(Logins *logins, const Login *login, GError **error)
{
    g_autoptr(Account) account = core_account(logins->core, login->caller.name);
    if (!account || account->disabled || role_parse(account->role) != login->caller.role)
        return has_ended(logins, error);
    if (g_strcmp0(account->hash, login->password_hash) != 0)
        return has_ended(logins, error);
    if (!*login->session.hex)
        return true;
    g_autofree char *name = core_session(logins->core, login->session.hex);
    return name || has_ended(logins, error);
}

void logins_open_session(Logins *logins, const Login *login, Digest *token, CoreDone done, void *data)
{
    *token = digest_random(TOKEN_BYTES);
    Digest session = digest_sha256(token->hex, strlen(token->hex));
    core_open_session(logins->core, session.hex, login->caller.name, login->password_hash, done, data);
}

Login *logins_resume(Logins *logins, const char *token, GError **error)
{
    Digest session = digest_sha256(token, strlen(token));
    g_autofree char *name = core_session(logins->core, session.hex);
    g_autoptr(Account) account = name ? core_account(logins->core, name) : NULL;
    if (!account) {
        has_ended(logins, error);
        return NULL;
    }
    Login *login = login_new(account, error);
    if (login)
        login->session = session;
    return login;
}

void logins_end_session(Logins *logins, const Login *login, CoreDone done, void *data)
{
    core_end_session(logins->core, login->session.hex, done, data);
}
