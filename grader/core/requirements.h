/* What a run needs of its runner, as words apart by spaces: "py3 cpp17-gcc +gradefs".
 *
 * The first word is the submission's language, if it has one. Other plain words are its problem's. A word with a
 * plus is a feature, from the problem's `needs` or from the run's being a project. A runner has the features that it
 * announces, and one by its kind: omegaUp's own have `libinteractive`, and all others `gradefs`. So a new feature needs
 * no code here. */
#pragma once

#include "grader/core/claim.h"
#include "grader/problem/problem.h"
#include "grader/store/records.h"

#define FEATURE_MARK '+'
#define REQUIRES_OMEGAUP "+libinteractive"
#define REQUIRES_GRADEFS "+gradefs"

/* Interned. A project must have its rows in the store. */
const char *requirements_of(Core *core, const Run *run, const Problem *problem);

/* NULL stands for a runner with every language and no announced feature. */
bool runner_meets(const Runner *runner, const char *requirement);
bool runner_meets_all(const Runner *runner, char *const *requirements);

/* A requirement as users know it: without its mark. */
const char *requirement_name(const char *requirement);
