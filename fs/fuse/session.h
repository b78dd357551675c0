/* Asking libfuse for a mount, for the door or as a trial, and saying why there is none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct fuse_lowlevel_ops;
struct fuse_session;

/* `shared` lets other users in. */
struct fuse_session *session_mount(const char *mountpoint, bool shared, const struct fuse_lowlevel_ops *operations,
                                   void *data, GError **error);

/* Mounts on an existing folder just as the door would, and unmounts. It borrows stderr meanwhile. */
bool session_try(const char *mountpoint, bool shared, GError **error);

/* What to know if AppArmor confines fusermount3 on this machine; otherwise NULL. */
const char *session_confinement(void);
