/* Unpacking an archive that nobody vouches for. */
#pragma once

#include "grader/base/settings.h"

/* Unpacks a zip, tar or tar.gz into an empty folder, within max_package and a number of members that follows from
 * max_cases. A member or link that leaves the folder is refused. Clutter is left out. */
bool unpack_archive(const char *archive, const char *folder, const Settings *settings, GError **error);

/* Whether a file's name marks it as an archiver's or a file manager's own: __MACOSX, .DS_Store and the like. */
bool unpack_is_clutter(const char *name);

/* The refusal of a package that is larger than max_package. */
bool unpack_fail_too_big(const Settings *settings, GError **error);
