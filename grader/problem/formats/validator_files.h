/* Finding the files that make up a validator, and adding them to the package's manifest. */
#pragma once

#include "grader/problem/package.h"

/* A folder that is one program: all that is in it, but for notes and what a compiler left there. */
bool validator_take_folder(Package *package, const char *folder, GError **error);

/* The same for another program of the package, whose files go below `target` in the version. With a NULL
 * `target` they stay out of it, and keep their names. */
bool program_take_folder(Package *package, const char *folder, const char *target, ProgramFiles *program,
                         GError **error);

/* omegaUp's validator.EXT. It lies among the package's other files, so it keeps those that its source mentions. */
bool validator_take_lone(Package *package, const char *source, GError **error);

/* A version's own folder is a package too, and there settings.json lists an ICPC validator's files. */
bool validator_take_listed(Package *package, GError **error);

/* Fills the files and data of any such lone source, by their names in the package: it, and what it mentions beside it.
 */
bool program_find_files(Package *package, const char *source, ProgramFiles *program, GError **error);
