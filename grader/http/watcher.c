/* Watching the sockets that libmicrohttpd does not look at, because their connections are suspended.
 *
 * A request that waits for the core is suspended, and must hear if its client hangs up. A handshake is suspended too,
 * whenever it waits for the client: in epoll mode the library would otherwise spin until the next bytes come. Its other
 * modes do not spin, but visit every idle connection for each request. */
#include <sys/epoll.h>

#include "grader/http/internal.h"

/* Each event is reported once. A connection that cannot be watched is cut, and its listener then closes it. */
static bool watch(Connection *connection, int operation, unsigned events)
{
    struct epoll_event event = {.events = events | EPOLLRDHUP | EPOLLONESHOT, .data.ptr = connection};
    if (epoll_ctl(connection->server->watched, operation, connection->fd, &event) == 0)
        return true;
    g_warning("Cannot watch a connection from %s: %s", connection->address, g_strerror(errno));
    shutdown(connection->fd, SHUT_RDWR);
    return false;
}

/* When the handshake that has waited longest runs out of time, or -1 if none waits. */
static gint64 next_deadline(const HttpServer *server)
{
    const Connection *oldest = server->paused.head ? server->paused.head->data : NULL;
    return oldest ? oldest->paused_at + server->settings->idle_timeout : -1;
}

/* On the listener's thread. */
static void pause_handshake(Connection *connection)
{
    HttpServer *server = connection->server;
    LOCK_SERVER(server);
    if (server->stopping || connection->pause.data || !watch(connection, EPOLL_CTL_MOD, EPOLLIN))
        return;
    MHD_suspend_connection(connection->handle);
    connection->pause.data = connection;
    connection->paused_at = g_get_monotonic_time();
    g_queue_push_tail_link(&server->paused, &connection->pause);
    g_source_set_ready_time(server->watcher, next_deadline(server));
}

/* GnuTLS reads the socket through this. */
static ssize_t receive(gnutls_transport_ptr_t data, void *buffer, size_t size)
{
    Connection *connection = data;
    ssize_t count = recv(connection->fd, buffer, size, 0);
    if (count < 0 && errno == EAGAIN && connection->shaking_hands) {
        pause_handshake(connection);
        errno = EAGAIN;
    }
    return count;
}

/* The client's Finished is the last message that a handshake reads. */
static int note_finished(gnutls_session_t session, unsigned type, unsigned when, unsigned incoming,
                         const gnutls_datum_t *message)
{
    Connection *connection = gnutls_transport_get_ptr(session);
    if (incoming)
        connection->shaking_hands = false;
    return 0;
}

void watcher_add(Connection *connection, gnutls_session_t session)
{
    watch(connection, EPOLL_CTL_ADD, 0);
    if (!session)
        return;
    connection->shaking_hands = true;
    gnutls_transport_set_ptr2(session, connection, GINT_TO_POINTER(connection->fd));
    gnutls_transport_set_pull_function(session, receive);
    gnutls_handshake_set_hook_function(session, GNUTLS_HANDSHAKE_FINISHED, GNUTLS_HOOK_POST, note_finished);
}

void watcher_remove(Connection *connection)
{
    if (epoll_ctl(connection->server->watched, EPOLL_CTL_DEL, connection->fd, NULL) != 0)
        g_debug("A connection from %s was not being watched: %s", connection->address, g_strerror(errno));
}

/* Resuming must wait until the lock is let go, so the connection's handle is added to `to_resume`. */
static void end_pause(Connection *connection, GPtrArray *to_resume)
{
    g_queue_unlink(&connection->server->paused, &connection->pause);
    connection->pause.data = NULL;
    watch(connection, EPOLL_CTL_MOD, 0);
    g_ptr_array_add(to_resume, connection->handle);
}

static void note_hang_up(Connection *connection)
{
    connection->hung_up = true;
    /* Any other request may still have its last bytes in the socket, and its listener will find out by itself. */
    HttpRequest *request = connection->request;
    if (request && (request->suspended || request->upgrade))
        request_signal(request, EVENT_GONE);
}

static void take_events(HttpServer *server, GPtrArray *to_resume)
{
    struct epoll_event events[64];
    int count = epoll_wait(server->watched, events, G_N_ELEMENTS(events), 0);
    for (int i = 0; i < count; i++) {
        Connection *connection = events[i].data.ptr;
        if (connection->pause.data)
            end_pause(connection, to_resume);
        else
            note_hang_up(connection);
    }
}

static void cut_late_handshakes(HttpServer *server, GPtrArray *to_resume)
{
    while (server->paused.head && (server->stopping || next_deadline(server) <= g_get_monotonic_time())) {
        Connection *connection = server->paused.head->data;
        shutdown(connection->fd, SHUT_RDWR);
        end_pause(connection, to_resume);
    }
    g_source_set_ready_time(server->watcher, next_deadline(server));
}

static gboolean look(void *data)
{
    HttpServer *server = data;
    g_autoptr(GPtrArray) to_resume = g_ptr_array_new();
    g_mutex_lock(&server->lock);
    take_events(server, to_resume);
    cut_late_handshakes(server, to_resume);
    g_mutex_unlock(&server->lock);
    for (guint i = 0; i < to_resume->len; i++)
        MHD_resume_connection(to_resume->pdata[i]);
    return G_SOURCE_CONTINUE;
}

static gboolean dispatch(GSource *source, GSourceFunc callback, void *server)
{
    return callback(server);
}

bool watcher_start(HttpServer *server, GError **error)
{
    static GSourceFuncs functions = {.dispatch = dispatch};
    server->watched = epoll_create1(EPOLL_CLOEXEC);
    if (server->watched < 0)
        return fail_errno(error, "Cannot watch connections");
    server->watcher = g_source_new(&functions, sizeof(GSource));
    g_source_add_unix_fd(server->watcher, server->watched, G_IO_IN);
    g_source_set_callback(server->watcher, look, server, NULL);
    g_source_attach(server->watcher, NULL);
    return true;
}

void watcher_stop(HttpServer *server)
{
    if (!server->watcher)
        return;
    look(server);
    g_source_destroy(server->watcher);
    g_clear_pointer(&server->watcher, g_source_unref);
}
