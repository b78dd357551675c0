/* Precompiled <bits/stdc++.h>, which takes most of the time out of compiling a typical C++ submission.
 *
 * There is one for each compiler and set of flags: the words before {header} in a language's command. A judge that
 * has had to do without one twice builds it, on a thread and in a sandbox of its own, unless another judge or process
 * already is. Nobody waits for it, and a build that is unfinished when its judge is freed is dropped. Only when many
 * submissions are known to follow does a judge build it at once and wait, so that the build has a core to itself. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/language.h"

/* Where an entry is bound for the compiler, and what {header} then stands for. */
#define HEADER_FOLDER "/precompiled"
#define HEADER_FLAG "-I" HEADER_FOLDER

typedef struct Headers Headers;

Headers *headers_new(const Settings *settings, GError **error);
void headers_free(Headers *headers);

/* The header, if this source can use one and it is ready. `folder` gets the host folder to bind. */
CacheEntry *headers_find(Headers *headers, const Language *language, GBytes *source, bool in_bulk, char **folder);
