/* The steps of preparing a package that run its author's programs, on a stage that package_stage has filled. */
#pragma once

#include "grader/problem/solutions.h"
#include "runner/build/language.h"

/* Whether some case has no output, and the package a reference solution to make it. */
bool prepare_lacks_outputs(const Package *package);
bool prepare_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error);

/* Whether a solution is an accepted one that this machine can run. */
bool prepare_can_time(const Solution *solution, const Languages *languages);

/* Sets the manifest's time limit from those solutions, and writes settings.json again. */
bool prepare_time_limit(Package *package, const Solutions *solutions, const Languages *languages, const Stage *stage,
                        GError **error);
