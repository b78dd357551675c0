/* What a box's root holds. */
#pragma once

#include "runner/sandbox/sandbox.h"

/* The zygote's argument list for a root with the system's folders and these binds. Programs will see themselves
 * as the user `uid`. */
GStrv layout_arguments(const SandboxBind *binds, size_t count, uid_t uid, GError **error);
