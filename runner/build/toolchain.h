/* Finding a language's tools on this machine. It looks at a few system folders, and starts no process. */
#pragma once

#include "runner/build/language.h"

/* Gives the first word of each command its full path, or says in `lack` what is missing. Replaces {static}. */
void toolchains_find(GPtrArray *languages, const Settings *settings);

bool toolchain_has_make(void);

/* Appends what changes when the system's static C library is replaced, for the key of a cache. */
void toolchain_describe_libc(GString *text);
