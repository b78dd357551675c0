/* Starting and stopping the server and its listeners. */
#include <glib-unix.h>
#include <sys/epoll.h>
#include <sys/resource.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/certs/authority.h"
#include "grader/http/internal.h"
#include "grader/http/listener.h"

#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"
#define OFFLOAD_THREADS 2

/* How long replies that are already written may take to leave, when the server stops. */
#define FAREWELL_MS 1000

/* Connections over a peer's cap are told so, up to this many; further ones are closed unanswered. */
#define EXCESS_CONNECTIONS 16

typedef struct {
    Fd fd;
    char *address;
    struct MHD_Daemon *daemon;
} Listener;

typedef struct {
    HttpServer *server;
    void (*work)(void *data), (*then)(void *data);
    void *data;
} Offloaded;

void http_options_init(HttpOptions *options, const Settings *settings)
{
    *options = (HttpOptions){.listen = g_strdupv(settings->listen)};
    if (!settings->certs)
        return;
    options->certificate = g_build_filename(settings->certs, AUTHORITY_SERVER, NULL);
    options->key = g_build_filename(settings->certs, AUTHORITY_SERVER_KEY, NULL);
    options->trust = g_build_filename(settings->certs, AUTHORITY_CA, NULL);
    options->revoked = g_build_filename(settings->certs, AUTHORITY_REVOKED, NULL);
}

void http_options_clear(HttpOptions *options)
{
    g_strfreev(options->listen);
    g_free(options->certificate);
    g_free(options->key);
    g_free(options->trust);
    g_free(options->revoked);
}

/* With a NUL after its end, for libmicrohttpd. */
static GBytes *read_pem(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) text = file_read(path, 16 * MIB, &cause);
    if (!text) {
        fail(error, error_code(cause), "%s. Give --certs a folder made by: gradefs certs init DIR", cause->message);
        return NULL;
    }
    size_t size = g_bytes_get_size(text);
    return g_bytes_new_take(g_strndup(size ? g_bytes_get_data(text, NULL) : "", size), size);
}

static gnutls_datum_t datum_of(GBytes *bytes)
{
    return (gnutls_datum_t){(unsigned char *)g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

/* libmicrohttpd would only say that it did not start. */
static bool check_credentials(const HttpServer *server, const HttpOptions *options, GError **error)
{
    gnutls_datum_t certificate = datum_of(server->certificate), key = datum_of(server->key),
                   trust = datum_of(server->trust);
    gnutls_certificate_credentials_t credentials = NULL;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return fail(error, ERROR_FAILED, "There is no memory for the certificates.");
    int paired = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
    int trusted = gnutls_certificate_set_x509_trust_mem(credentials, &trust, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    if (paired < 0)
        return fail(error, ERROR_INVALID, "%s and %s are not a certificate and its key in PEM form: %s",
                    options->certificate, options->key, gnutls_strerror(paired));
    return trusted > 0 || fail(error, ERROR_INVALID, "%s holds no certificate in PEM form.", options->trust);
}

static bool load_credentials(HttpServer *server, const HttpOptions *options, GError **error)
{
    if (!options->certificate || !options->key || !options->trust)
        return fail(error, ERROR_USAGE, "--listen needs --certs DIR. Make that folder with: gradefs certs init DIR");
    return (server->certificate = read_pem(options->certificate, error)) &&
           (server->key = read_pem(options->key, error)) && (server->trust = read_pem(options->trust, error)) &&
           check_credentials(server, options, error) &&
           (server->revocations = revocations_open(options->revoked, error));
}

static void listener_free(void *data)
{
    Listener *listener = data;
    g_clear_pointer(&listener->daemon, MHD_stop_daemon);
    fd_clear(&listener->fd);
    g_free(listener->address);
    g_free(listener);
}

static bool bind_listeners(HttpServer *server, const HttpOptions *options, GError **error)
{
    for (char **address = options->listen; *address; address++) {
        Listener *listener = g_new0(Listener, 1);
        g_ptr_array_add(server->listeners, listener);
        if ((listener->fd = listener_bind(*address, &listener->address, error)) < 0)
            return false;
        if (!socket_keep_alive(listener->fd, server->settings->idle_timeout))
            return fail_errno(error, "Cannot set up the socket on %s", *address);
    }
    return true;
}

static bool watch_hang_ups(HttpServer *server, GError **error)
{
    if ((server->hang_ups = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return fail_errno(error, "Cannot watch connections");
    server->hang_up_source = g_unix_fd_add(server->hang_ups, G_IO_IN, connection_notice_hang_ups, server);
    return true;
}

static void report_addresses(json_t *status, void *data)
{
    HttpServer *server = data;
    json_t *addresses = json_array();
    for (guint i = 0; i < server->listeners->len; i++)
        json_array_append_new(addresses, json_string(((Listener *)server->listeners->pdata[i])->address));
    json_object_set_new(status, "listen", addresses);
}

static void report_connections(GString *text, void *data)
{
    HttpServer *server = data;
    metrics_append(text, "gradefs_http_open_requests", "gauge", "HTTPS requests that wait for their answer.",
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

HttpServer *http_server_new(Core *core, const HttpOptions *options, GError **error)
{
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){
        .core = core,
        .settings = core_settings(core),
        .tables = g_array_new(FALSE, FALSE, sizeof(RouteTable)),
        .listeners = g_ptr_array_new_with_free_func(listener_free),
        .reporter = {.status = report_addresses, .metrics = report_connections, .data = server},
        .hang_ups = -1,
        .peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&server->lock);
    core_add_reporter(core, &server->reporter);
    if (load_credentials(server, options, error) && bind_listeners(server, options, error) &&
        watch_hang_ups(server, error))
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

/* Poll mode, because in epoll mode the library spins while a client is in the middle of its handshake. */
static bool start_listener(HttpServer *server, Listener *listener, unsigned connections, GError **error)
{
    const Settings *settings = server->settings;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->fd, NULL},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)g_bytes_get_data(server->certificate, NULL)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)g_bytes_get_data(server->key, NULL)},
        {MHD_OPTION_HTTPS_MEM_TRUST, 0, (void *)g_bytes_get_data(server->trust, NULL)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, PRIORITIES},
        {MHD_OPTION_CONNECTION_LIMIT, connections, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, settings->max_connections + EXCESS_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, MIN(settings->idle_timeout / G_USEC_PER_SEC, G_MAXINT), NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)connection_notify, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)exchange_complete, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_escapes, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    listener->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_TLS | MHD_ALLOW_SUSPEND_RESUME |
                                            MHD_ALLOW_UPGRADE | MHD_USE_ERROR_LOG,
                                        0, NULL, NULL, exchange_advance, server, MHD_OPTION_EXTERNAL_LOGGER,
                                        log_library, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    listener->fd = -1; /* the library's from here on, even if it failed */
    if (!listener->daemon)
        return fail(error, ERROR_FAILED, "Cannot serve HTTPS on %s. --set log_level=debug says why.",
                    listener->address);
    g_message("Listening on https://%s", listener->address);
    return true;
}

bool http_server_start(HttpServer *server, GError **error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return fail_errno(error, "Cannot read the limit on open files");
    if (!(server->pool = g_thread_pool_new(run_offloaded, NULL, OFFLOAD_THREADS, TRUE, error)))
        return false;
    /* Half of the descriptors stay free, for the store and for spooled bodies. */
    for (guint i = 0; i < server->listeners->len; i++)
        if (!start_listener(server, server->listeners->pdata[i],
                            MIN(files.rlim_cur, G_MAXINT) / 2 / server->listeners->len, error))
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
    let_replies_leave(server);
    core_remove_reporter(server->core, &server->reporter);
    g_ptr_array_unref(server->listeners);
    while (g_atomic_int_get(&server->alive) > 0)
        g_main_context_iteration(NULL, TRUE);
    if (server->pool)
        g_thread_pool_free(server->pool, FALSE, TRUE);
    g_clear_handle_id(&server->hang_up_source, g_source_remove);
    fd_clear(&server->hang_ups);
    g_clear_pointer(&server->revocations, revocations_free);
    g_clear_pointer(&server->certificate, g_bytes_unref);
    g_clear_pointer(&server->key, g_bytes_unref);
    g_clear_pointer(&server->trust, g_bytes_unref);
    g_hash_table_unref(server->peers);
    g_array_unref(server->tables);
    g_mutex_clear(&server->lock);
    g_free(server);
}
