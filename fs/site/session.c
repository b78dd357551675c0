/* Logging in and out, and choosing a new password. Each answers as /site/me would next. */
#include "fs/site/internal.h"
#include "grader/base/text.h"

/* A request that waits for a password's check, and then for a commit. */
typedef struct {
    WebSite *site;
    HttpRequest *request;
    json_t *body;
    Login *login;
    Digest token;
} SessionRequest;

static void reply_me(const WebSite *site, HttpRequest *request, const Login *login)
{
    const char *role = login ? role_name(login->caller.role) : "public";
    g_autoptr(json_t) me = json_pack("{ss? ss sI sb ss}", "name", login ? login->caller.name : NULL, "role", role,
                                     "now", (json_int_t)(g_get_real_time() / G_TIME_SPAN_MILLISECOND), "katex",
                                     assets_have_katex(site->assets), "version", GRADEFS_VERSION);
    http_reply_json(request, 200, me);
}

void session_me(HttpRequest *request, void *site)
{
    const Login *login = http_pass(request);
    if (!login && http_cookie(request, SESSION_COOKIE))
        greeting_set_cookie(site, request, NULL);
    reply_me(site, request, login);
}

static void session_request_free(void *data)
{
    SessionRequest *asked = data;
    json_decref(asked->body);
    g_clear_pointer(&asked->login, login_free);
    g_free(asked);
}

static SessionRequest *session_request_new(WebSite *site, HttpRequest *request)
{
    SessionRequest *asked = g_new(SessionRequest, 1);
    *asked = (SessionRequest){site, request};
    http_set_state(request, asked, session_request_free);
    return asked;
}

static const char *member(const SessionRequest *asked, const char *key)
{
    const json_t *value = json_object_get(asked->body, key);
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

/* Ends the request if it says no. The parser's own message could quote a password. */
static bool read_body(SessionRequest *asked, const char *first, const char *second)
{
    asked->body = json_parse_bytes(http_body(asked->request), "The body", NULL);
    if (member(asked, first) && member(asked, second))
        return true;
    http_reply_refusal(asked->request, ERROR_INVALID, "The body must be JSON, with the texts \"%s\" and \"%s\".", first,
                       second);
    return false;
}

static void stop_checking(HttpRequest *request, void *attempt)
{
    logins_cancel(attempt);
}

static void check(SessionRequest *asked, const char *name, const char *password, LoginDone done)
{
    const char *address = http_client_address(asked->request);
    LoginAttempt *attempt = logins_check(asked->site->logins, name, password, address, done, asked);
    http_on_leave(asked->request, stop_checking, attempt);
}

/* Logging in */

static void session_opened(gint64 no_run, const GError *error, void *data)
{
    SessionRequest *asked = data;
    if (error) {
        http_reply_error(asked->request, error);
        return;
    }
    greeting_set_cookie(asked->site, asked->request, asked->token.hex);
    reply_me(asked->site, asked->request, asked->login);
}

static void open_session(Login *login, const GError *error, void *data)
{
    SessionRequest *asked = data;
    http_on_leave(asked->request, NULL, NULL);
    if (error) {
        http_reply_error(asked->request, error);
        return;
    }
    asked->login = login;
    logins_open_session(asked->site->logins, login, &asked->token, session_opened, asked);
}

void session_login(HttpRequest *request, void *site)
{
    SessionRequest *asked = session_request_new(site, request);
    if (!read_body(asked, "name", "password"))
        return;
    g_autofree char *name = g_strstrip(g_strdup(member(asked, "name")));
    check(asked, name, member(asked, "password"), open_session);
}

/* Logging out */

static void session_ended(gint64 no_run, const GError *error, void *data)
{
    SessionRequest *asked = data;
    if (error) {
        http_reply_error(asked->request, error);
        return;
    }
    greeting_set_cookie(asked->site, asked->request, NULL);
    reply_me(asked->site, asked->request, NULL);
}

void session_logout(HttpRequest *request, void *site)
{
    SessionRequest *asked = session_request_new(site, request);
    const Login *login = http_pass(request);
    if (login && *login->session.hex)
        logins_end_session(asked->site->logins, login, session_ended, asked);
    else
        session_ended(0, NULL, asked);
}

/* A new password. It ends every session of the account, so this browser is then logged in anew. */

static void password_written(TreeCall *call, void *data)
{
    SessionRequest *asked = data;
    if (call->error)
        http_reply_error(asked->request, call->error);
    else
        check(asked, call->caller.name, member(asked, "new"), open_session);
}

static void write_password(Login *proved, const GError *error, void *data)
{
    SessionRequest *asked = data;
    g_autoptr(Login) login = proved;
    http_on_leave(asked->request, NULL, NULL);
    if (error && error_code(error) == ERROR_UNAUTHENTICATED) {
        http_reply_refusal(asked->request, ERROR_DENIED, "That is not your present password.");
        return;
    }
    if (error) {
        http_reply_error(asked->request, error);
        return;
    }
    /* The tree takes a new password only from someone who has shown more than a session. */
    Caller owner = {login->caller.role, login->caller.name};
    g_autofree char *path = g_strdup_printf("accounts/%s/password", owner.name);
    TreeCall *call = tree_call_new(TREE_WRITE, &owner, path, password_written, asked);
    call->data = text_bytes("%s\n", member(asked, "new"));
    tree_start(asked->site->tree, call);
}

void session_password(HttpRequest *request, void *site)
{
    SessionRequest *asked = session_request_new(site, request);
    if (!read_body(asked, "old", "new"))
        return;
    const char *password = member(asked, "new");
    /* The tree would drop these, as it does from a saved file. */
    if (strpbrk(password, "\r\n") || g_str_has_prefix(password, "\uFEFF"))
        http_reply_refusal(request, ERROR_INVALID, "A password is one line of text. Type it again.");
    else
        check(asked, http_caller(request)->name, member(asked, "old"), write_password);
}
