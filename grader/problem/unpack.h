/* Unpacking an archive that nobody vouches for. */
#pragma once

#include "grader/base/settings.h"

/* Unpacks a zip, tar or tar.gz into an empty folder, within max_package and a number of members that follows from
 * max_cases. A member or link that leaves the folder is refused. Clutter is left out. */
bool unpack_archive(const char *archive, const char *folder, const Settings *settings, GError **error);

/* Files that must not reach the disk. Each is left there empty, and its content goes into `withheld`, by its path. */
typedef struct {
    bool (*is_secret)(const char *name); /* is given the member's name in the archive */
    GHashTable *withheld;
} UnpackSecrets;

/* The same for an archive in memory. `folder` has no link in it. */
bool unpack_bytes(GBytes *archive, const char *folder, const Settings *settings, const UnpackSecrets *secrets,
                  GError **error);

/* Whether a file's name marks it as an archiver's or a file manager's own: __MACOSX, .DS_Store and the like. */
bool unpack_is_clutter(const char *name);

/* The refusal of a package that is larger than max_package. */
bool unpack_fail_too_big(const Settings *settings, GError **error);
