/* What a request asks, for its handler to read. */
#include "grader/http/internal.h"

static const char *lookup(const GPtrArray *pairs, const char *key, int (*compare)(const char *, const char *))
{
    for (guint i = 0; i < pairs->len; i += 2)
        if (compare(pairs->pdata[i], key) == 0)
            return pairs->pdata[i + 1];
    return NULL;
}

const Caller *http_caller(const HttpRequest *request)
{
    return &request->caller;
}

GBytes *http_peer_certificate(const HttpRequest *request)
{
    return request->connection->certificate;
}

const char *http_method(const HttpRequest *request)
{
    return request->method;
}

const char *http_path(const HttpRequest *request)
{
    return request->path;
}

const char *http_wildcard(const HttpRequest *request, unsigned index)
{
    return index < request->wildcards->len ? request->wildcards->pdata[index] : NULL;
}

const char *http_header(const HttpRequest *request, const char *name)
{
    return lookup(request->headers, name, g_ascii_strcasecmp);
}

const char *http_cookie(const HttpRequest *request, const char *name)
{
    return lookup(request->cookies, name, strcmp);
}

/* A proxy adds its own word last, after any that its client sent. */
static const char *proxy_says(const HttpRequest *request, const char *header)
{
    const char *said = NULL;
    for (guint i = 0; request->connection->terms->proxied && i < request->headers->len; i += 2)
        if (g_ascii_strcasecmp(request->headers->pdata[i], header) == 0)
            said = request->headers->pdata[i + 1];
    if (said && strchr(said, ','))
        said = strrchr(said, ',') + 1;
    return said ? said + strspn(said, " ") : NULL;
}

const char *http_client_address(const HttpRequest *request)
{
    const char *forwarded = proxy_says(request, "X-Forwarded-For");
    return forwarded && g_hostname_is_ip_address(forwarded) ? forwarded : request->connection->address;
}

bool http_is_secure(const HttpRequest *request)
{
    return request->connection->terms->certificate || g_strcmp0(proxy_says(request, "X-Forwarded-Proto"), "https") == 0;
}

bool http_is_foreign(const HttpRequest *request)
{
    const char *origin = http_header(request, "Origin");
    const char *scheme = http_is_secure(request) ? "https://" : "http://";
    g_autofree char *own = g_strconcat(scheme, http_header(request, "Host"), NULL);
    return origin && g_ascii_strcasecmp(origin, own) != 0;
}

const char *http_query(const HttpRequest *request, const char *key)
{
    return lookup(request->query, key, strcmp);
}

json_t *http_query_object(const HttpRequest *request)
{
    json_t *object = json_object();
    for (guint i = 0; i < request->query->len; i += 2) {
        g_autofree char *key = g_utf8_make_valid(request->query->pdata[i], -1);
        if (!json_object_get(object, key))
            json_object_set_new(object, key, json_text(request->query->pdata[i + 1], -1));
    }
    return object;
}

GBytes *http_body(const HttpRequest *request)
{
    return body_get(request->body, NULL);
}

GBytes *http_part(const HttpRequest *request, const char *filename)
{
    return body_get(request->body, filename);
}

const GPtrArray *http_form(const HttpRequest *request)
{
    return body_form(request->body);
}
