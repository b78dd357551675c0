/* Putting the site together, and choosing between plain HTTP and TLS. */
#include "fs/daemon/site_listener.h"

#include "fs/clics/api.h"
#include "fs/site/site.h"
#include "fs/web/door.h"
#include "grader/certs/authority.h"
#include "grader/certs/mutual_tls.h"
#include "grader/http/listener.h"

struct SiteListener {
    HttpServer *server;
    Logins *logins;
    WebDoor *web;
    ContestApi api;
    WebSite *site;
    char *certificate, *key; /* PEM text, once an address has needed them */
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SiteListener, site_listener_close)

static bool read_pair(SiteListener *listener, const char *certificate, const char *key, GError **error)
{
    if (!g_file_get_contents(certificate, &listener->certificate, NULL, error))
        return false;
    if (!g_file_get_contents(key, &listener->key, NULL, error))
        return false;
    return tls_check_pair(listener->certificate, listener->key, certificate, key, error);
}

static bool read_certificate(SiteListener *listener, const Settings *settings, const char *address, GError **error)
{
    if (settings->site_certificate)
        return read_pair(listener, settings->site_certificate, settings->site_key, error);
    if (!settings->certs)
        return fail(error, ERROR_USAGE,
                    "--site %s would carry passwords over the network, so it needs TLS. Set site_certificate and "
                    "site_key, or give --certs; or put a proxy in front of --site 127.0.0.1:PORT.",
                    address);
    g_autofree char *certificate = g_build_filename(settings->certs, AUTHORITY_SERVER, NULL);
    g_autofree char *key = g_build_filename(settings->certs, AUTHORITY_SERVER_KEY, NULL);
    return read_pair(listener, certificate, key, error);
}

static bool listen_on(SiteListener *listener, const Settings *settings, const char *address, GError **error)
{
    bool loopback = false;
    if (!listener_is_loopback(address, &loopback, error))
        return false;
    bool plain = loopback && !settings->site_certificate;
    if (!plain && !listener->certificate && !read_certificate(listener, settings, address, error))
        return false;
    HttpTerms terms = site_terms(listener->site, plain ? NULL : listener->certificate, listener->key);
    return http_server_listen(listener->server, address, &terms, error);
}

static bool start(SiteListener *listener, Core *core, Tree *tree, GError **error)
{
    const Settings *settings = core_settings(core);
    if (!settings->site_certificate != !settings->site_key)
        return fail(error, ERROR_USAGE, "site_certificate and site_key go together. Set both.");
    listener->server = http_server_new(core, HTTP_FOR_PEOPLE, error);
    if (!listener->server)
        return false;
    listener->logins = logins_new(core, error);
    if (!listener->logins)
        return false;
    listener->web = web_door_open(listener->server, core, tree);
    listener->api = (ContestApi){listener->server, tree, settings};
    api_add_routes(&listener->api);
    listener->site = site_open(listener->server, tree, listener->logins, settings, error);
    if (!listener->site)
        return false;
    for (char **address = settings->site; *address; address++)
        if (!listen_on(listener, settings, *address, error))
            return false;
    return http_server_start(listener->server, error);
}

SiteListener *site_listener_open(Core *core, Tree *tree, GError **error)
{
    g_autoptr(SiteListener) listener = g_new0(SiteListener, 1);
    return start(listener, core, tree, error) ? g_steal_pointer(&listener) : NULL;
}

void site_listener_close(SiteListener *listener)
{
    g_clear_pointer(&listener->server, http_server_free);
    g_clear_pointer(&listener->site, site_close);
    g_clear_pointer(&listener->web, web_door_close);
    g_clear_pointer(&listener->logins, logins_free);
    g_free(listener->certificate);
    g_free(listener->key);
    g_free(listener);
}
