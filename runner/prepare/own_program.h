/* A package's generators and input validators: programs that are run from the package, and are in no version. */
#pragma once

#include "grader/problem/package.h"
#include "runner/judge/judge.h"

/* Finds the files of a source or a folder. `language` is NULL to go by the extension. */
bool own_program_find(Package *package, const char *name, const char *language, ProgramFiles *files, GError **error);

/* Compiles it, as generator_load does. If this machine lacks its language, that is ERROR_NOT_FOUND. */
Program *own_program_load(Judge *judge, const Package *package, const Languages *languages, const ProgramFiles *files,
                          GError **error);
