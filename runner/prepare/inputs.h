/* Making the inputs that a package has only as recipes, on a stage that package_stage has filled. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

bool prepare_inputs(const Package *package, const Languages *languages, const Stage *stage, GError **error);
