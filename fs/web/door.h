/* The tree, served over HTTPS under /fs/.
 *
 * Each request becomes one TreeCall or a few, under the certificate's name and role, so the tree alone decides who may
 * do what. A call that waits is parked with its request, and cancelled when the client leaves. A long reply is read
 * from the tree only as fast as its client takes it. A hold lasts as long as the reply that announced it. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/http/server.h"

typedef struct WebDoor WebDoor;

/* Before http_server_start. */
WebDoor *web_door_open(HttpServer *server, Core *core, Tree *tree);

/* After http_server_free. */
void web_door_close(WebDoor *door);
