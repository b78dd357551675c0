/* The parts of the reader of exercises. grader/problem/exercise.h says what it makes. */
#pragma once

#include "grader/problem/package.h"

/* exercise.yaml, into a new manifest. */
bool exercise_read_settings(Package *package, GError **error);

/* Adds the input/output cases of one folder. `visibility` is "visible" or "hidden". */
bool exercise_read_cases(Package *package, const char *folder, const char *visibility, GError **error);

/* Whether a file or folder is named as a piece of such a case. */
bool exercise_is_case_piece(const char *name);

/* Each adds the suites of unit tests that it finds: in one such folder; a C driver in provided/, if there is no other
 * case; and a Gradescope autograder, which is the whole package. */
bool exercise_read_suites(Package *package, const char *folder, const char *visibility, GError **error);
bool exercise_read_driver(Package *package, GError **error);
bool exercise_read_autograder(Package *package, GError **error);

/* Adds the case VISIBILITY.NAME to that group, within max_cases, with no files yet. */
Case *exercise_add_case(Package *package, const char *visibility, const char *name, GError **error);

/* Makes all that is below the package's `folder`, which may be NULL, part of the version below `to`. Returns the names
 * from there, in which an empty folder ends in "/". */
GStrv exercise_take_folder(Package *package, const char *folder, const char *to, GError **error);

/* The last step, once the unit tests have been found too: orders the cases, visible ones first, and gives them their
 * weights. Refuses an exercise with no case, two cases of one name, and a weight that applies to none. */
bool exercise_finish(Package *package, GError **error);
