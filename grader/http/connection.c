/* A client's connection: its time-out, what is tied to it, and its end. */
#include "grader/http/internal.h"

static void connection_clear(void *data)
{
    Connection *connection = data;
    if (connection->tie.dropped)
        connection->tie.dropped(connection->tie.token, connection->tie.data);
    if (connection->memo && connection->terms->free_memo)
        connection->terms->free_memo(connection->memo);
    g_clear_pointer(&connection->certificate, g_bytes_unref);
    g_free(connection->address);
    g_atomic_int_add(&connection->server->alive, -1);
}

void connection_unref(Connection *connection)
{
    g_atomic_rc_box_release_full(connection, connection_clear);
}

gnutls_session_t connection_session(const Connection *connection)
{
    if (!connection->terms->certificate)
        return NULL;
    return MHD_get_connection_info(connection->handle, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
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
