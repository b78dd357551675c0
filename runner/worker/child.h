/* A helper process: this program again, under a hidden command, with a socket to its parent as stdin. It is in a
 * process group of its own, so that Ctrl-C reaches only the daemon, and it ends when the socket does. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket; /* does not block */
} Child;

bool child_start(Child *child, const char *command, const char *argument, GError **error);

/* Closes the socket, gives the process `patience` microseconds to leave, kills it if need be, and reaps it. */
void child_end(Child *child, gint64 patience);

/* Waits for any process to be gone. A negative `patience` is for ever. */
bool process_await(pid_t pid, gint64 patience, GError **error);
