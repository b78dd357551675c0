/* ICPC's submissions/: the solutions there, and what their folders, their tags and submissions.yaml expect of them. */
#pragma once

#include "grader/problem/solution.h"

/* Adds each to `list`, as a Solution. */
bool submissions_read(GPtrArray *list, const Package *package, GError **error);
