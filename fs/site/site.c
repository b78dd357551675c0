/* The table of the site's routes. */
#include "fs/site/internal.h"

#define ANYONE (ROLES_SUBMITTING | ROLE_PUBLIC)

static void no_route(HttpRequest *request, void *site)
{
    http_reply_refusal(request, ERROR_NOT_FOUND, "There is no such route. The manual's web.md lists them.");
}

static const HttpRoute ROUTES[] = {
    {"GET", "/site/me", ANYONE, session_me},
    {"POST", "/site/login", ANYONE, session_login},
    {"POST", "/site/logout", ANYONE, session_logout},
    {"POST", "/site/password", ROLES_SUBMITTING, session_password},
    {"GET", "/site/follow/**", ANYONE, follow_file},
    {"GET", "/site/statement/**", ROLES_SUBMITTING, statement_send},
    {"GET", "/site/**", ANYONE, no_route},

    {"GET", "/pages/**", ANYONE, assets_send},
    {"GET", "/katex/**", ANYONE, assets_send},
    {"GET", "/**", ANYONE, assets_send_index},
    {"HEAD", "/**", ANYONE, assets_send_index},
    {NULL},
};

WebSite *site_open(HttpServer *server, Tree *tree, Logins *logins, const Settings *settings, GError **error)
{
    GHashTable *assets = assets_load(settings, error);
    if (!assets)
        return NULL;
    WebSite *site = g_new(WebSite, 1);
    *site = (WebSite){server, tree, logins, settings, assets, followers_new()};
    http_server_add_routes(server, ROUTES, site);
    return site;
}

void site_close(WebSite *site)
{
    followers_free(site->followers);
    g_hash_table_unref(site->assets);
    g_free(site);
}

HttpTerms site_terms(WebSite *site, const char *certificate, const char *key)
{
    return (HttpTerms){certificate, key, .data = site, .greeter = &SITE_GREETER, .proxied = !certificate};
}
