/* A mount point from the outside: getting it ready, and asking its daemon to stop. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/ioctl.h>

/* On any folder of the mount, for an admin: starts a clean stop, and gives the daemon's process id. */
#define MOUNT_STOP _IOR('G', 1, gint32)

/* Makes the folder if it is missing, and clears a mount that a killed daemon left there. */
bool mountpoint_prepare(const char *path, GError **error);

/* Refuses a folder that is not the top of a live gradefs mount. */
bool mountpoint_check(const char *path, GError **error);

/* Returns when the daemon is gone. */
bool mountpoint_unmount(const char *path, GError **error);
