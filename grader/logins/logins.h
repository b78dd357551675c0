/* Who a password or a session says is calling. All of this is for the core's thread.
 *
 * A password is checked against its slow hash on another thread. The last right one of each account is remembered
 * under a key that dies with the process, so a program that sends it with every request pays only once.
 *
 * The attempts for one name from one address stand in a line, and after a few wrong ones they are spaced out. Nothing
 * is ever locked: other names at that address, that name elsewhere and every session go on as before. */
#pragma once

#include "grader/base/digest.h"
#include "grader/core/caller.h"
#include "grader/core/core.h"

typedef struct Logins Logins;

Logins *logins_new(Core *core, GError **error);
void logins_free(Logins *logins); /* once every attempt has been answered */

/* What someone has proved. */
typedef struct {
    Caller caller;
    char *password_hash;
    Digest session; /* its token's hash; empty if a password was shown */
} Login;

void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* Whether it is as good as when it was made: not logged out, disabled, or given another password or role. */
bool logins_holds(Logins *logins, const Login *login, GError **error);

/* `done` takes the login. It is called exactly once, and never before logins_check has returned. */
typedef struct LoginAttempt LoginAttempt;
typedef void (*LoginDone)(Login *login, const GError *error, void *data);
LoginAttempt *logins_check(Logins *logins, const char *name, const char *password, const char *address, LoginDone done,
                           void *data);

/* Before `done`: makes that come soon. */
void logins_cancel(LoginAttempt *attempt);

/* Sessions. A token is the caller's to hand out once `done` has come without an error. */
void logins_open_session(Logins *logins, const Login *login, Digest *token, CoreDone done, void *data);
Login *logins_resume(Logins *logins, const char *token, GError **error);
void logins_end_session(Logins *logins, const Login *login, CoreDone done, void *data);
