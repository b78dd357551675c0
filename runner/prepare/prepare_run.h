/* The steps of preparing a package that run its author's programs, on a stage that package_stage has filled. */
#pragma once

#include "grader/problem/solutions.h"
#include "runner/build/language.h"

/* Whether a solution is an accepted one that this machine can run. */
bool prepare_can_time(const Solution *solution, const Languages *languages);

/* The limit, in microseconds, that the package derives if the slowest of those takes `slowest` seconds on a case. */
gint64 prepare_derive_limit(const Package *package, double slowest);

/* Sets the manifest's time limit from those solutions, and writes settings.json again. */
bool prepare_time_limit(Package *package, const Solutions *solutions, const Languages *languages, const Stage *stage,
                        GError **error);

/* If the checker gives points to the cases' own answers, makes those their weights, and writes settings.json again. */
bool prepare_points(Package *package, const Languages *languages, const Stage *stage, GError **error);
