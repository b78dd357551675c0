/* Making, checking and shipping the immutable folders of problem versions. All block, and suit any thread.
 * A folder appears in `store` whole and synced, or not at all; one that is already there is reused, unless damaged.
 * Entries of `store` whose names begin with a dot are not versions. */
#pragma once

#include "grader/base/digest.h"
#include "grader/base/settings.h"
#include "grader/problem/problem.h"
#include "grader/problem/stage.h"

/* Makes a finished stage the version that its content names. */
Problem *snapshot_seal(const Stage *stage, const char *store, bool sync, GError **error);

/* From omegaUp's inline problem, the `input` of an ephemeral run, under the ephemeral caps. Not synced.
 * `total_weight` gets the sum of the weights and `size` the bytes on disk. */
Problem *snapshot_from_inline(const json_t *input, const Settings *settings, const char *store, mpq_t total_weight,
                              gint64 *size, GError **error);

/* The same from the cases of `input` alone. All that decides how a program is built and run is as in `like`. */
Problem *snapshot_for_try(const json_t *input, const Problem *like, const Settings *settings, const char *store,
                          gint64 *size, GError **error);

/* Hashes a version's folder again, which gives its name unless it was altered or came from snapshot_unpack. */
char *snapshot_hash(const char *folder, GError **error);

/* Fails, with the way out, if the version's files are damaged. `stamp` is as for seal_check. */
bool snapshot_check(const Problem *problem, Digest *stamp, GError **error);

/* problem_open, for a folder that passes that check. */
Problem *snapshot_open(const char *folder, GError **error);

/* Writes a sound version to `fd` as the gzip-compressed tar that runners fetch. `size` gets the members' total. */
bool snapshot_pack(const Problem *problem, int fd, gint64 *size, GError **error);

/* Unpacks such an archive into an empty folder, byte for byte, within the limits on packages. */
bool snapshot_extract(const char *archive, const char *version, const Settings *settings, const char *folder,
                      GError **error);

/* Unpacks one as STORE/VERSION, and seals it, since a version that omegaUp named is no hash of ours. */
Problem *snapshot_unpack(const char *archive, const char *version, const Settings *settings, const char *store,
                         GError **error);

/* Seals the versions that gradefs 0.1.0 unpacked in a store, as they are now. */
void snapshot_adopt(const char *store);

/* For a store that is a cache. snapshot_touch marks a version as in use. snapshot_trim removes the least recently
 * used until the rest fit in `room`, sparing any that was used in the last day, as a command may still be reading it.
 */
void snapshot_touch(const Problem *problem);
void snapshot_trim(const char *store, gint64 room);
