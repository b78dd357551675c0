/* A listening socket, and keeping TCP peers honest about being alive. */
#pragma once

#include "grader/base/error.h"

/* Binds HOST:PORT, [IPV6]:PORT or PORT. Returns the socket, or -1. `bound` gets the address with its real port. */
int listener_bind(const char *address, char **bound, GError **error);

/* Makes the kernel give up on a peer that has not answered for about `timeout` microseconds, whether or not there is
 * anything to send. Sockets that a listener accepts inherit this. False leaves errno set. */
bool socket_keep_alive(int fd, gint64 timeout);

/* Whether only this machine could reach a listener there. */
bool listener_is_loopback(const char *address, bool *loopback, GError **error);
