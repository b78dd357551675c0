/* Making an exercise's missing .out files, by running its solution as a submission would be run. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* On a stage that package_stage has filled. */
bool exercise_make_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error);
