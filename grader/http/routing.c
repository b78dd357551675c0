/* Reading a request's line and headers, and finding the route that may serve it. */
#include "grader/http/internal.h"

static enum MHD_Result add_header(void *data, enum MHD_ValueKind kind, const char *key, const char *value)
{
    HttpRequest *request = data;
    GPtrArray *pairs = kind == MHD_COOKIE_KIND ? request->cookies : request->headers;
    g_ptr_array_add(pairs, g_string_chunk_insert(request->strings, key));
    g_ptr_array_add(pairs, g_string_chunk_insert(request->strings, value ? value : ""));
    return MHD_YES;
}

/* NULL for a bad escape, or for one that gives NUL or a `forbidden` character. */
static char *decode(HttpRequest *request, const char *text, const char *forbidden)
{
    g_autofree char *plain = g_uri_unescape_string(text, forbidden);
    return plain ? g_string_chunk_insert(request->strings, plain) : NULL;
}

static enum MHD_Result add_argument(void *data, enum MHD_ValueKind kind, const char *key, const char *value)
{
    HttpRequest *request = data;
    g_ptr_array_add(request->query, decode(request, key, NULL));
    g_ptr_array_add(request->query, decode(request, value ? value : "", NULL));
    return MHD_YES;
}

static bool read_head(HttpRequest *request, const char *method, GError **error)
{
    request->method = g_string_chunk_insert(request->strings, method);
    MHD_get_connection_values(request->connection->handle, MHD_HEADER_KIND, add_header, request);
    MHD_get_connection_values(request->connection->handle, MHD_COOKIE_KIND, add_header, request);
    MHD_get_connection_values(request->connection->handle, MHD_GET_ARGUMENT_KIND, add_argument, request);
    const char *length = http_header(request, "Content-Length");
    request->declared = length ? g_ascii_strtoll(length, NULL, 10) : 0;
    if (http_header(request, "Transfer-Encoding"))
        request->declared = -1;
    if (g_ptr_array_find(request->query, NULL, NULL))
        return fail(error, ERROR_INVALID,
                    "The query string has a bad %% escape, or %%00. Write a percent sign as %%25.");
    return true;
}

/* "/a/b%20c/" becomes "/a/b c", and "/" becomes "". */
static char *plain_path(HttpRequest *request, const char *sent, GError **error)
{
    char *path = *sent == '/' ? decode(request, sent, "/") : NULL;
    if (!path) {
        fail(error, ERROR_INVALID, "The path has a bad %% escape, %%00 or %%2F. Write a percent sign as %%25.");
        return NULL;
    }
    bool folder = g_str_has_suffix(path, "/");
    if (strstr(path, "//") || strstr(path, "/./") || strstr(path, "/../") || g_str_has_suffix(path, "/.") ||
        g_str_has_suffix(path, "/..")) {
        fail(error, ERROR_INVALID, "The path has an empty segment, \".\" or \"..\". Spell it out from the top.");
        return NULL;
    }
    path[strlen(path) - folder] = '\0';
    return path;
}

static bool match(HttpRequest *request, const char *pattern, const char *path)
{
    g_ptr_array_set_size(request->wildcards, 0);
    while (pattern[0] && pattern[1]) {
        if (g_str_equal(pattern, "/**")) {
            g_ptr_array_add(request->wildcards, (char *)path + (*path == '/'));
            return true;
        }
        if (!*path)
            return false;
        size_t wanted = strcspn(++pattern, "/"), found = strcspn(++path, "/");
        if (*pattern == '*')
            g_ptr_array_add(request->wildcards, g_string_chunk_insert_len(request->strings, path, (gssize)found));
        else if (wanted != found || memcmp(pattern, path, found) != 0)
            return false;
        pattern += wanted;
        path += found;
    }
    return !*path;
}

/* If only the method is wrong, the status becomes 405 and the reply says which would do. */
static bool find_route(HttpRequest *request, const char *path, GError **error)
{
    g_autoptr(GString) allowed = NULL;
    GArray *tables = request->server->tables;
    for (guint i = 0; i < tables->len; i++) {
        const RouteTable *table = &g_array_index(tables, RouteTable, i);
        for (const HttpRoute *route = table->routes; route->pattern; route++) {
            if (!match(request, route->pattern, path))
                continue;
            if (!route->method || g_str_equal(route->method, request->method)) {
                request->route = route;
                request->route_data = table->data;
                return true;
            }
            allowed = allowed ? g_string_append(allowed, ", ") : g_string_new(NULL);
            g_string_append(allowed, route->method);
        }
    }
    if (!allowed)
        return fail(error, ERROR_NOT_FOUND, "There is no route %s/. The manual's HTTP page lists them.", path);
    request->status = MHD_HTTP_METHOD_NOT_ALLOWED;
    http_add_header(request, "Allow", allowed->str);
    return fail(error, ERROR_INVALID, "%s/ takes %s, not %s.", path, allowed->str, request->method);
}

static void keep_certificate(Connection *connection)
{
    if (connection->certificate || !connection->terms->trust)
        return;
    unsigned count = 0;
    const gnutls_datum_t *chain = gnutls_certificate_get_peers(connection_session(connection), &count);
    if (chain && count > 0)
        connection->certificate = g_bytes_new(chain->data, chain->size);
}

bool request_route(HttpRequest *request, const char *path, const char *method, GError **error)
{
    if (!read_head(request, method, error))
        return false;
    Connection *connection = request->connection;
    if (connection->excess)
        return fail(error, ERROR_BUSY,
                    "%s has more than %" G_GINT64_FORMAT " connections (max_connections). Close some.",
                    connection->address, request->server->settings->max_connections);
    keep_certificate(connection);
    if (connection->terms->greeter)
        request->caller = (Caller){ROLE_PUBLIC, ""};
    else if (!request_identify(request, &request->caller, error))
        return false;
    const char *plain = plain_path(request, path, error);
    if (!plain || !find_route(request, plain, error))
        return false;
    request->path = plain;
    bool is_browsing = request->server->purpose == HTTP_FOR_PEOPLE && g_str_equal(method, "GET");
    request->is_patient = request->route->is_patient || is_browsing;
    const Caller *caller = &request->caller;
    if (!connection->terms->greeter && !caller_may(caller, request->route->roles))
        return fail(error, ERROR_DENIED, "\"%s\" has the role %s, which may not use %s/.", caller->name,
                    role_name(caller->role), plain);
    return true;
}
