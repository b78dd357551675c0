/* Reading an organiser's folder into a Contest.
 *
 * Each file, in whichever of its forms, is turned into entries of one JSON document and checked as it goes, so that a
 * message can name the file. The first fault refuses the whole folder. Packages are found, and never opened. */
#pragma once

#include "grader/contest/contest.h"

/* Whether the folder has a contest.yaml or a homework.yaml. */
bool contest_detect(const char *path);

/* Reads files, so it is not for the core's thread. If `passwords` is not NULL, it gets a new table from user name to
 * password, to be hashed (password.h) and dropped. The Contest holds none of them. */
Contest *contest_read(const char *path, const char *id, GHashTable **passwords, GError **error);

/* For an archive, whose passwords are never unpacked to a disk: which of its members those could be in; and reading
 * it with their content in `withheld`, a table from a path to GBytes. */
bool contest_may_hold_passwords(const char *member);
Contest *contest_read_withheld(const char *path, const char *id, GHashTable *withheld, GHashTable **passwords,
                               GError **error);
