/* Having omegaUp's generator write the glue of a libinteractive problem. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* Runs the program that the setting `libinteractive` names, in a sandbox, and puts its answer in the manifest. */
bool glue_generate(Package *package, const Languages *languages, GError **error);
