/* Embedded runners: the daemon's own worker processes, one slot each. They read problems straight from the state
 * folder, and reach the core's claims over a socket (channel.h). The daemon's side is
 * fs/daemon/embedded_runners.h. */
#pragma once

#include "grader/base/error.h"

/* The process's side, with the socket as stdin. Returns when the daemon is gone. */
bool embedded_run(GError **error);
