/* Precompiled standard headers, which take most of the time out of compiling a typical C++ submission.
 *
 * There is one for each set of headers (includes.h), compiler and set of flags: the words before {header} in a
 * language's command. When a set has been missed often enough, a judge builds it, on a thread and in a sandbox of its
 * own, unless another judge or process already is. Nobody waits for it, and a build that is unfinished when its judge
 * is freed is dropped. Only when many submissions are known to follow does a judge wait, so that the build has a core
 * to itself. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/language.h"

/* Where an entry is bound for the compiler, and what {header} then stands for. */
#define HEADER_FOLDER "/precompiled-header"
#define HEADER_NAME "headers.h"
#define HEADER_FLAG "--include=" HEADER_FOLDER "/" HEADER_NAME

typedef struct Headers Headers;

Headers *headers_new(const Settings *settings, GError **error);
void headers_free(Headers *headers);

/* The best header that this source can use, if one is ready. `folder` gets the host folder to bind. */
CacheEntry *headers_find(Headers *headers, const Language *language, GBytes *source, bool in_bulk, char **folder);
