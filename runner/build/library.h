/* What a language's `precompile` command makes, such as Go's standard library. It is made once for each toolchain, in
 * the sandbox, and is read-only to submissions. All wait for it, so that a source always compiles the same way. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/command.h"

/* Where an entry is bound for the compiler, and what {prelinked} then stands for; see support/prelink.sh. */
#define LIBRARY_FOLDER "/precompiled"
#define PRELINKED_FLAG "-specs=" LIBRARY_FOLDER "/link.specs"

/* `folder` gets the host folder to bind, or NULL if the command made nothing. A NULL result is a fault. */
CacheEntry *library_obtain(const Settings *settings, Sandbox *sandbox, const Language *language, Pulse pulse,
                           char **folder, GError **error);
