/* A client's connection: the cap per peer, noticing that it has left, and what is tied to it. */
#include <netdb.h>
#include <sys/epoll.h>

#include "grader/http/internal.h"

static char *peer_address(struct MHD_Connection *handle)
{
    const struct sockaddr *address = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    socklen_t size = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    char host[NI_MAXHOST];
    return g_strdup(getnameinfo(address, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0 ? host : "unknown");
}

static gint64 count_peer(HttpServer *server, const char *address, int change)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(server->peers, address)) + change;
    if (count > 0)
        g_hash_table_insert(server->peers, g_strdup(address), GINT_TO_POINTER(count));
    else
        g_hash_table_remove(server->peers, address);
    return count;
}

static Connection *connection_open(HttpServer *server, struct MHD_Connection *handle)
{
    identity_demand(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
    Connection *connection = g_atomic_rc_box_new0(Connection);
    connection->server = server;
    connection->handle = handle;
    connection->address = peer_address(handle);
    connection->timeout = server->settings->idle_timeout;
    connection->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_atomic_int_inc(&server->alive);

    LOCK_SERVER(server);
    connection->excess = count_peer(server, connection->address, 1) > server->settings->max_connections;
    struct epoll_event event = {.events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = connection};
    if (epoll_ctl(server->hang_ups, EPOLL_CTL_ADD, connection->fd, &event) != 0) {
        g_warning("Cannot watch a connection from %s: %s", connection->address, g_strerror(errno));
        shutdown(connection->fd, SHUT_RDWR);
    }
    return connection;
}

static void connection_clear(void *data)
{
    Connection *connection = data;
    if (connection->tie.dropped)
        connection->tie.dropped(connection->tie.token, connection->tie.data);
    identity_clear(&connection->identity);
    g_free(connection->address);
    g_atomic_int_add(&connection->server->alive, -1);
}

void connection_unref(Connection *connection)
{
    g_atomic_rc_box_release_full(connection, connection_clear);
}

static void release_on_core(void *connection)
{
    connection_unref(connection);
}

static void connection_close(Connection *connection)
{
    HttpServer *server = connection->server;
    LOCK_SERVER(server);
    if (epoll_ctl(server->hang_ups, EPOLL_CTL_DEL, connection->fd, NULL) != 0)
        g_debug("A connection from %s was not being watched: %s", connection->address, g_strerror(errno));
    connection->fd = -1;
    count_peer(server, connection->address, -1);
    core_post(server->core, release_on_core, connection);
}

void connection_notify(void *server, struct MHD_Connection *handle, void **context,
                       enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *context = connection_open(server, handle);
    else if (*context)
        connection_close(g_steal_pointer(context));
}

gboolean connection_notice_hang_ups(int fd, GIOCondition condition, void *data)
{
    HttpServer *server = data;
    LOCK_SERVER(server);
    struct epoll_event events[64];
    int count = epoll_wait(fd, events, G_N_ELEMENTS(events), 0);
    for (int i = 0; i < count; i++) {
        Connection *connection = events[i].data.ptr;
        connection->hung_up = true;
        /* Any other request may still have its last bytes in the socket, and its listener will find out by itself. */
        HttpRequest *request = connection->request;
        if (request && (request->suspended || request->upgrade))
            request_signal(request, EVENT_GONE);
    }
    return G_SOURCE_CONTINUE;
}

void connection_set_timeout(Connection *connection, gint64 timeout)
{
    if (connection->timeout == timeout)
        return;
    connection->timeout = timeout;
    unsigned seconds = MIN((timeout + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC, G_MAXINT);
    MHD_set_connection_option(connection->handle, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

void http_tie(HttpRequest *request, void (*dropped)(gint64 token, void *data), gint64 token, void *data)
{
    g_mutex_lock(&request->server->lock);
    Tie old = request->connection->tie;
    request->connection->tie = (Tie){dropped, token, data};
    g_mutex_unlock(&request->server->lock);
    if (dropped && old.dropped)
        old.dropped(old.token, old.data);
}
