/* Handing a suspended connection back to its listener.
 *
 * The listener then looks through all its suspended connections, for those that were resumed. So in a crowd, patient
 * requests are resumed together, a moment later. */
#include "grader/http/internal.h"

#define CROWD 256 /* open requests */
#define PAUSE_MS 2

void waking_catch_up(HttpServer *server)
{
    g_clear_handle_id(&server->resume_timer, g_source_remove);
    for (guint i = 0; i < server->to_resume->len; i++)
        MHD_resume_connection(server->to_resume->pdata[i]);
    g_ptr_array_set_size(server->to_resume, 0);
}

static gboolean end_pause(void *server)
{
    waking_catch_up(server);
    return G_SOURCE_REMOVE;
}

static void resume_soon(HttpServer *server, struct MHD_Connection *handle)
{
    g_ptr_array_add(server->to_resume, handle);
    if (!server->resume_timer)
        server->resume_timer = g_timeout_add(PAUSE_MS, end_pause, server);
}

void request_wake(HttpRequest *request)
{
    HttpServer *server = request->server;
    g_mutex_lock(&server->lock);
    bool suspended = request->suspended;
    request->suspended = false;
    g_mutex_unlock(&server->lock);
    if (!suspended)
        return;
    if (request->is_patient && server->open.length > CROWD)
        resume_soon(server, request->connection->handle);
    else
        MHD_resume_connection(request->connection->handle);
}
