/* Telling inotify about verdicts. The kernel reports only renames that are made through the mount, and the daemon must
 * never touch its own mount. So a helper process renames NOTIFIER_TOKEN, which only it can look up, onto each name,
 * and the door answers that at once and changes nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define NOTIFIER_TOKEN ".notify"

typedef struct Notifier Notifier;

Notifier *notifier_start(const char *mountpoint, GError **error);
pid_t notifier_pid(const Notifier *notifier);
void notifier_send(Notifier *notifier, const char *path);
void notifier_stop(Notifier *notifier);

/* The helper: reads paths that end in NUL from stdin, until that ends. */
void notifier_serve(const char *mountpoint);
