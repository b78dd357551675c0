/* The tree, served to the kernel.
 *
 * The main loop reads /dev/fuse, and each request becomes a TreeCall; one that must wait is parked, and an interrupt
 * cancels it. Only the fixed folders are cached by the kernel, and every file is direct_io, so nothing ever needs
 * invalidating. The process that serves a mount must never touch it. */
#pragma once

#include "fs/tree/drafts.h"
#include "grader/base/settings.h"

typedef struct FuseDoor FuseDoor;

/* Mounts, first clearing a mount that a killed daemon left there. `stop` is called on the main loop when the mount is
 * gone or `gradefs unmount` asks. */
FuseDoor *fuse_door_open(const char *mountpoint, Drafts *drafts, const Settings *settings, void (*stop)(void *data),
                         void *data, GError **error);

/* Has inotify report verdicts/NAME and results/NAME as moved in. `name` is OWNER/NAME for a submitter's. */
void fuse_door_announce(FuseDoor *door, const char *top, const char *name); /* `top` is "" or "contests/ID" */

/* Stops reading requests, cancels the parked ones, runs the main loop until all are answered, and unmounts. */
void fuse_door_close(FuseDoor *door);
