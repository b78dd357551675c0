/* Starting and stopping the server and its listeners. */
#include <sys/resource.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/http/internal.h"
#include "grader/http/listener.h"

#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"
#define OFFLOAD_THREADS 2

/* How long replies that are already written may take to leave, when the server stops. */
#define FAREWELL_MS 1000

/* Connections over a peer's cap are told so, up to this many; further ones are closed unanswered. */
#define EXCESS_CONNECTIONS 16

/* The descriptors that neither server takes stay free, for the store and for spooled bodies.
 * Each connection keeps its buffer even while it is idle, and a hall of browsers has thousands. */
static const struct {
    const char *status_key, *metric, *metric_help;
    unsigned descriptor_divisor;
    intptr_t buffer; /* bytes, which also bounds a request's head */
} PURPOSES[] = {
    [HTTP_FOR_PROGRAMS] = {"listen", "gradefs_http_open_requests", "HTTPS requests that wait for their answer.", 2,
                           32 * KIB},
    [HTTP_FOR_PEOPLE] = {"site", "gradefs_site_open_requests", "Requests to the site that wait for their answer.", 3,
                         16 * KIB},
};

typedef struct {
    HttpServer *server;
    void (*work)(void *data), (*then)(void *data);
    void *data;
} Offloaded;

static void listener_free(void *data)
{
    Listener *listener = data;
    fd_clear(&listener->fd);
    g_free(listener->address);
    g_free(listener);
}

bool http_server_listen(HttpServer *server, const char *address, const HttpTerms *terms, GError **error)
{
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){server, *terms};
    g_ptr_array_add(server->listeners, listener);
    listener->fd = listener_bind(address, &listener->address, error);
    if (listener->fd < 0)
        return false;
    if (!socket_keep_alive(listener->fd, server->settings->idle_timeout))
        return fail_errno(error, "Cannot set up the socket on %s", address);
    return true;
}

static void report_addresses(json_t *status, void *data)
{
    HttpServer *server = data;
    json_t *addresses = json_array();
    for (guint i = 0; i < server->listeners->len; i++)
        json_array_append_new(addresses, json_string(((Listener *)server->listeners->pdata[i])->address));
    json_object_set_new(status, PURPOSES[server->purpose].status_key, addresses);
}

static void report_connections(GString *text, void *data)
{
    HttpServer *server = data;
    metrics_append(text, PURPOSES[server->purpose].metric, "gauge", PURPOSES[server->purpose].metric_help,
                   server->open.length);
}

static void finish_offloaded(void *data)
{
    g_autofree Offloaded *job = data;
    job->then(job->data);
    g_atomic_int_add(&job->server->alive, -1);
}

static void run_offloaded(void *data, void *unused)
{
    Offloaded *job = data;
    job->work(job->data);
    core_post(job->server->core, finish_offloaded, job);
}

void http_offload(HttpServer *server, void (*work)(void *data), void (*then)(void *data), void *data)
{
    g_atomic_int_inc(&server->alive);
    Offloaded job = {server, work, then, data};
    g_thread_pool_push(server->pool, g_memdup2(&job, sizeof job), NULL);
}

HttpServer *http_server_new(Core *core, HttpPurpose purpose, GError **error)
{
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){
        .core = core,
        .settings = core_settings(core),
        .purpose = purpose,
        .tables = g_array_new(FALSE, FALSE, sizeof(RouteTable)),
        .listeners = g_ptr_array_new_with_free_func(listener_free),
        .reporter = {.status = report_addresses, .metrics = report_connections, .data = server},
        .watched = -1,
        .to_resume = g_ptr_array_new(),
        .peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&server->lock);
    core_add_reporter(core, &server->reporter);
    if (watcher_start(server, error))
        return server;
    http_server_free(server);
    return NULL;
}

void http_server_add_routes(HttpServer *server, const HttpRoute *routes, void *data)
{
    RouteTable table = {routes, data};
    g_array_append_val(server->tables, table);
}

/* Paths are decoded by the router, which can then tell %2F from a slash. */
static size_t keep_escapes(void *data, struct MHD_Connection *handle, char *text)
{
    return strlen(text);
}

G_GNUC_PRINTF(2, 0) static void log_library(void *data, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_debug("HTTPS: %s", g_strchomp(message));
}

static bool start_listener(HttpServer *server, Listener *listener, unsigned connections, GError **error)
{
    const HttpTerms *terms = &listener->terms;
    const Settings *settings = server->settings;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, connections, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, PURPOSES[server->purpose].buffer, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, terms->proxied ? 0 : settings->max_connections + EXCESS_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, MIN(settings->idle_timeout / G_USEC_PER_SEC, G_MAXINT), NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)peers_notify, listener},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_complete, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    /* The list ends early where the terms have no TLS, or no authority for clients. */
    struct MHD_OptionItem tls_options[] = {
        {terms->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)terms->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)terms->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, PRIORITIES},
        {terms->trust ? MHD_OPTION_HTTPS_MEM_TRUST : MHD_OPTION_END, 0, (void *)terms->trust},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE | MHD_USE_ERROR_LOG;
    if (terms->certificate)
        flags |= MHD_USE_TLS;
    listener->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, server, MHD_OPTION_EXTERNAL_LOGGER, log_library, NULL,
                         MHD_OPTION_ARRAY, options, MHD_OPTION_ARRAY, tls_options, MHD_OPTION_END);
    listener->fd = -1; /* the library's from here on, even if it failed */
    if (!listener->daemon)
        return fail(error, ERROR_FAILED, "Cannot serve HTTPS on %s. --set log_level=debug says why.",
                    listener->address);
    g_message("Listening on %s://%s", terms->certificate ? "https" : "http", listener->address);
    return true;
}

bool http_server_start(HttpServer *server, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return fail_errno(error, "Cannot read the limit on open files");
    if (!(server->pool = g_thread_pool_new(run_offloaded, NULL, OFFLOAD_THREADS, TRUE, error)))
        return false;
    unsigned connections = MIN(files.rlim_cur, G_MAXINT) / PURPOSES[server->purpose].descriptor_divisor;
    for (guint i = 0; i < server->listeners->len; i++)
        if (!start_listener(server, server->listeners->pdata[i], connections / server->listeners->len, error))
            return false;
    return true;
}

bool http_server_is_stopping(const HttpServer *server)
{
    return server->stopping;
}

static bool owes_answers(HttpServer *server)
{
    LOCK_SERVER(server);
    return server->owed > 0;
}

static void end_requests(HttpServer *server)
{
    g_mutex_lock(&server->lock);
    server->stopping = true;
    for (GList *link = server->open.head; link; link = link->next)
        request_signal(link->data, EVENT_GONE);
    g_mutex_unlock(&server->lock);
    while (owes_answers(server))
        g_main_context_iteration(NULL, TRUE);
}

static void let_replies_leave(HttpServer *server)
{
    for (int waited = 0; waited < FAREWELL_MS && g_atomic_int_get(&server->unsent) > 0; waited++)
        g_usleep(G_USEC_PER_SEC / 1000);
}

void http_server_free(HttpServer *server)
{
    end_requests(server);
    waking_catch_up(server);
    let_replies_leave(server);
    core_remove_reporter(server->core, &server->reporter);
    watcher_stop(server);
    for (guint i = 0; i < server->listeners->len; i++)
        g_clear_pointer(&((Listener *)server->listeners->pdata[i])->daemon, MHD_stop_daemon);
    while (g_atomic_int_get(&server->alive) > 0)
        g_main_context_iteration(NULL, TRUE);
    if (server->pool)
        g_thread_pool_free(server->pool, FALSE, TRUE);
    g_ptr_array_unref(server->listeners);
    fd_clear(&server->watched);
    g_hash_table_unref(server->peers);
    g_array_unref(server->tables);
    g_ptr_array_unref(server->to_resume);
    g_mutex_clear(&server->lock);
    g_free(server);
}
