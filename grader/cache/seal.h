/* Telling whether a folder that must never change still holds what it was made with. Any thread; all calls block.
 *
 * A folder's *seal* is the hash of its files. An installed problem version has it as its name. Any other folder, such
 * as a compiled program or a version that omegaUp named, holds it in the file .seal, which is copied along with it.
 *
 * Hashing before every use would cost too much. So a process remembers the folders that it has found sound, each with
 * a *stamp*: a digest of its files' names, sizes, inodes and times, which every write changes. It hashes a folder
 * again when the stamp differs. A disk can also go bad with no write, so it does so anyway once a hundred times as
 * long has passed as the hashing took. */
#pragma once

#include <stdbool.h>

#include "grader/base/digest.h"

#define SEAL_FILE ".seal"
#define SEAL_DIGITS 40

/* The hash of the files, but for SEAL_FILE, in SEAL_DIGITS hex digits. */
char *seal_hash(const char *folder, GError **error);

typedef enum {
    SEAL_CONTENT,           /* for a folder that is copied elsewhere */
    SEAL_CONTENT_AND_MODES, /* for one that a sandbox must be allowed to read and run */
} SealScope;

/* Seals a folder as it is now. `name` is the name that it has or will have. `stamp` may be NULL. */
bool seal_write(const char *folder, const char *name, SealScope scope, Digest *stamp, GError **error);

/* Whether it has a SEAL_FILE. */
bool seal_is_written(const char *folder);

/* Fails, as ERROR_DAMAGED, if the files are not the sealed ones. `stamp` may be NULL. An empty one is filled in; given
 * again, it makes the check fail too if the folder was changed in between and then mended. */
bool seal_check(const char *folder, const char *name, Digest *stamp, GError **error);
