/* Finding an exercise's unit tests, by running them on its solution. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* Replaces the case that stands for each suite with a case for each of its tests. Works in a stage below `store`. */
bool exercise_find_tests(Package *package, const Languages *languages, const char *store, GError **error);
