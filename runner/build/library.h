/* What a language's `precompile` command makes, such as Go's standard library. It is made once for each toolchain, in
 * the sandbox, and is read-only to submissions. Compiling without it would take as long as making it, so all wait. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/command.h"

/* `folder` gets the host folder to bind, or NULL if the command made nothing. A NULL result is a fault. */
CacheEntry *library_obtain(const Settings *settings, Sandbox *sandbox, const Language *language, Pulse pulse,
                           char **folder, GError **error);
