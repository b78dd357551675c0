/* Making, checking and shipping the immutable folders of problem versions. All block, and suit any thread.
 * A folder appears in `store` whole and synced, or not at all; one that is already there is reused.
 * Entries of `store` whose names begin with a dot are not versions. */
#pragma once

#include "grader/base/settings.h"
#include "grader/problem/problem.h"
#include "grader/problem/stage.h"

/* Makes a finished stage the version that its content names. */
Problem *snapshot_seal(const Stage *stage, const char *store, bool sync, GError **error);

/* From omegaUp's inline problem, the `input` of an ephemeral run, under the ephemeral caps. Not synced.
 * `total_weight` gets the sum of the weights and `size` the bytes on disk. */
Problem *snapshot_from_inline(const json_t *input, const Settings *settings, const char *store, mpq_t total_weight,
                              gint64 *size, GError **error);

/* Hashes a version's folder again, which gives its name unless it was altered or came from snapshot_unpack. */
char *snapshot_hash(const char *folder, GError **error);

/* Writes the folder to `fd` as the gzip-compressed tar that runners fetch. `size` gets the members' total. */
bool snapshot_pack(const char *folder, int fd, gint64 *size, GError **error);

/* Unpacks such an archive, byte for byte, as STORE/VERSION, within the limits on packages. */
Problem *snapshot_unpack(const char *archive, const char *version, const Settings *settings, const char *store,
                         GError **error);

/* For a store that is a cache. snapshot_touch marks a version as in use. snapshot_trim removes the least recently
 * used until the rest fit in `room`, sparing any that was used in the last day, as a command may still be reading it.
 */
void snapshot_touch(const Problem *problem);
void snapshot_trim(const char *store, gint64 room);
