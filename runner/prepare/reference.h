/* Judging a package's own solution as a student's is judged. A case that it fails is most likely wrong. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* For a stage that is complete. Whatever becomes of the solution is a warning: the package may be right without it. */
bool reference_check(const Package *package, const Languages *languages, const Stage *stage, GError **error);
