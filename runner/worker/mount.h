/* The transport of `gradefs runner --mount`: claims by rename, through nothing but the tree's files. */
#pragma once

#include "runner/worker/worker.h"

/* For WorkerOptions. Without a `name`, the runner goes by the host's. */
Transport *mount_transport_connect(const char *mountpoint, const char *name, const Settings *settings,
                                   const char *const *languages, GError **error);
