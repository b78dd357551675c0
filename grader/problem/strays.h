/* Strays: the files of a package that no reader used, and that are not known to be harmless. */
#pragma once

#include "grader/problem/package.h"

/* Names each of them in a warning or a refusal, those in wrapping folders too. */
bool strays_check(const Package *package, GError **error);
