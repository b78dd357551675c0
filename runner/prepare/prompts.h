/* With `compare: ends-with` a student may word a prompt as they like, so the solution's own is no part of an answer. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* Takes it off the start of the outputs that the solution made. Warns wherever that needs a guess. */
bool prompts_remove(const Package *package, const Languages *languages, const Stage *stage, GError **error);
