/* Who sent a request to the site: by Basic authentication, by a session's cookie, or else a visitor. */
#include "fs/clics/api.h"
#include "fs/site/internal.h"
#include "grader/contest/password.h"

#define BASIC "Basic "

void greeting_set_cookie(const WebSite *site, HttpRequest *request, const char *token)
{
    gint64 seconds = token ? site->settings->session_time / G_USEC_PER_SEC : 0;
    g_autofree char *cookie =
        g_strdup_printf(SESSION_COOKIE "=%s; Path=/; Max-Age=%" G_GINT64_FORMAT "; HttpOnly; SameSite=Lax%s",
                        token ?: "", seconds, http_is_secure(request) ? "; Secure" : "");
    http_add_header(request, "Set-Cookie", cookie);
}

static bool is_below(const HttpRequest *request, const char *top)
{
    const char *path = http_path(request);
    return g_str_has_prefix(path, top) && (path[strlen(top)] == '/' || !path[strlen(top)]);
}

static bool only_reads(const HttpRequest *request)
{
    const char *method = http_method(request);
    return g_str_equal(method, "GET") || g_str_equal(method, "HEAD") || g_str_equal(method, "OPTIONS");
}

static void refuse(HttpRequest *request, const GError *error)
{
    if (is_below(request, "/api"))
        api_reply_error(request, error);
    else
        http_reply_error(request, error);
}

static void turn_away(HttpRequest *request, ErrorCode code, const char *reason)
{
    g_autoptr(GError) error = g_error_new_literal(GRADEFS_ERROR, code, reason);
    refuse(request, error);
}

static void greet_visitor(HttpRequest *request)
{
    /* No name of an account is like this one. */
    Caller visitor = {ROLE_PUBLIC, g_intern_static_string(":visitor")};
    if (only_reads(request) || is_below(request, "/site"))
        http_let_in(request, &visitor, NULL);
    else
        turn_away(request, ERROR_UNAUTHENTICATED, "A visitor can change nothing. Log in.");
}

/* Passwords */

static void password_checked(Login *login, const GError *error, void *request)
{
    if (login)
        http_let_in(request, &login->caller, login);
    else
        refuse(request, error);
}

static void stop_checking(HttpRequest *request, void *attempt)
{
    logins_cancel(attempt);
}

/* NAME:PASSWORD, or NULL. Python's requests and older clients send Latin-1. */
static char *decode_basic(const char *header)
{
    if (g_ascii_strncasecmp(header, BASIC, strlen(BASIC)) != 0)
        return NULL;
    size_t size = 0;
    g_autofree char *bytes = (char *)g_base64_decode(header + strlen(BASIC), &size);
    if (!size || memchr(bytes, '\0', size) || !memchr(bytes, ':', size))
        return NULL;
    if (g_utf8_validate_len(bytes, size, NULL))
        return g_strndup(bytes, size);
    return g_convert(bytes, (gssize)size, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}

static void greet_by_password(const WebSite *site, HttpRequest *request, const char *header)
{
    char *pair = decode_basic(header);
    if (!pair) {
        turn_away(request, ERROR_UNAUTHENTICATED, "The Authorization header must be Basic, with NAME:PASSWORD.");
        return;
    }
    const char *colon = strchr(pair, ':');
    g_autofree char *name = g_strndup(pair, colon - pair);
    LoginAttempt *attempt =
        logins_check(site->logins, name, colon + 1, http_client_address(request), password_checked, request);
    http_on_leave(request, stop_checking, attempt);
    password_free(pair);
}

/* Cookies */

/* Elsewhere, a session that has ended must not stand in the way of the next login. */
static bool shows_the_tree(const HttpRequest *request)
{
    return is_below(request, "/fs") || is_below(request, "/api") || is_below(request, "/site/follow") ||
           is_below(request, "/site/statement");
}

static void greet_by_cookie(const WebSite *site, HttpRequest *request, const char *token)
{
    if (!only_reads(request) && !http_header(request, "Origin")) {
        turn_away(request, ERROR_DENIED,
                  "A change made with a cookie needs this site's Origin. A program can use Basic authentication.");
        return;
    }
    g_autoptr(GError) error = NULL;
    Login *login = logins_resume(site->logins, token, &error);
    if (login) {
        http_let_in(request, &login->caller, login);
        return;
    }
    /* The cookie is not cleared here: a late answer to an old request could undo a new login. */
    if (shows_the_tree(request) || error_code(error) != ERROR_UNAUTHENTICATED)
        refuse(request, error);
    else
        greet_visitor(request);
}

static void greet(HttpRequest *request, void *data)
{
    const WebSite *site = data;
    const char *authorization = http_header(request, "Authorization");
    const char *token = http_cookie(request, SESSION_COOKIE);
    if (is_below(request, "/site"))
        http_add_header(request, "Cache-Control", "no-store");
    /* Without Allow-Credentials, so another site's page gets only what its own password, or none, may see. */
    if (is_below(request, "/api") && only_reads(request))
        http_add_header(request, "Access-Control-Allow-Origin", "*");
    if (!only_reads(request) && http_is_foreign(request))
        turn_away(request, ERROR_DENIED,
                  "The request's Origin is another site. Only pages of this address may ask. A proxy must pass on "
                  "Host, and set X-Forwarded-Proto.");
    else if (authorization)
        greet_by_password(site, request, authorization);
    else if (token && *token)
        greet_by_cookie(site, request, token);
    else
        greet_visitor(request);
}

static bool holds(const void *login, void *site, GError **error)
{
    return logins_holds(((WebSite *)site)->logins, login, error);
}

static void free_pass(void *login)
{
    login_free(login);
}

const HttpGreeter SITE_GREETER = {greet, holds, free_pass};
