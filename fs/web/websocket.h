/* A WebSocket that only sends text, on wslay. What its client sends is dropped, but for pings and the close. */
#pragma once

#include "grader/http/server.h"

typedef struct WebSocket WebSocket;

/* Called from the main loop; either may free the WebSocket. */
typedef struct {
    void (*ready)(void *data);  /* it has opened, or all that was queued is sent */
    void (*closed)(void *data); /* by the client, or because nothing could be sent for `patience` */
    void *data;
    gint64 patience;
} WebSocketOwner;

bool websocket_is_asked(const HttpRequest *request);

/* Replies 101, or returns NULL if the handshake is malformed. Free it no later than the request ends. */
WebSocket *websocket_accept(HttpRequest *request, const WebSocketOwner *owner, GError **error);
void websocket_free(WebSocket *socket);

/* Queues one message, after `ready`. */
void websocket_send(WebSocket *socket, const void *text, size_t size);
