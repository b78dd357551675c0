/* A runner's cache of problem versions, in CACHE/inputs, shared by all slots and processes that use that folder.
 *
 * A version is fetched once, and checked before each use; a damaged one is fetched again.
 * Above input_cache, the least recently used versions that nobody has pinned are removed. */
#pragma once

#include "grader/base/settings.h"
#include "grader/problem/problem.h"

/* One slot's handle on the cache. */
typedef struct Inputs Inputs;

Inputs *inputs_open(const Settings *settings, GError **error);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

/* Writes the version's archive to `fd`, as snapshot_pack does. */
typedef bool (*InputFetch)(int fd, void *data, GError **error);

/* A new reference. The version stays pinned until this handle's next call. */
Problem *inputs_get(Inputs *inputs, const char *version, InputFetch fetch, void *data, GError **error);

/* The same, for a version that can be read in `folder`. One that `may_lack_seal` is checked only if it has one. */
Problem *inputs_copy(Inputs *inputs, const char *version, const char *folder, bool may_lack_seal, GError **error);
