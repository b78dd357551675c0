/* Connections as they open and close: their listener's TLS terms, and the cap for each peer. */
#include <gnutls/x509.h>
#include <netdb.h>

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

/* Makes the handshake fail unless the client has a valid client certificate from a trusted authority. */
static void demand_certificate(gnutls_session_t session)
{
    /* Without the purpose, a server's certificate would pass as a client's. */
    static gnutls_typed_vdata_st purpose = {GNUTLS_DT_KEY_PURPOSE_OID, (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0};
    gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
    gnutls_session_set_verify_cert2(session, &purpose, 1, 0);
}

static Connection *connection_open(Listener *listener, struct MHD_Connection *handle)
{
    HttpServer *server = listener->server;
    Connection *connection = g_atomic_rc_box_new0(Connection);
    connection->server = server;
    connection->terms = &listener->terms;
    connection->handle = handle;
    connection->address = peer_address(handle);
    connection->timeout = server->settings->idle_timeout;
    connection->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    g_atomic_int_inc(&server->alive);
    gnutls_session_t session = connection_session(connection);
    if (session && listener->terms.trust)
        demand_certificate(session);

    LOCK_SERVER(server);
    gint64 count = count_peer(server, connection->address, 1);
    connection->excess = !listener->terms.proxied && count > server->settings->max_connections;
    watcher_add(connection, session);
    return connection;
}

static void release_on_core(void *connection)
{
    connection_unref(connection);
}

static void connection_close(Connection *connection)
{
    HttpServer *server = connection->server;
    LOCK_SERVER(server);
    watcher_remove(connection);
    connection->fd = -1;
    count_peer(server, connection->address, -1);
    core_post(server->core, release_on_core, connection);
}

void peers_notify(void *listener, struct MHD_Connection *handle, void **context,
                  enum MHD_ConnectionNotificationCode code)
{
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *context = connection_open(listener, handle);
    else if (*context)
        connection_close(g_steal_pointer(context));
}
