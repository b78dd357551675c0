/* What this runner can do that those of the first release cannot. */
#include "runner/worker/features.h"

#include "grader/files/survey.h"
#include "grader/problem/problem.h"
#include "runner/build/toolchain.h"

char *worker_features(const Settings *settings)
{
    g_autofree char *of_problems = g_strjoinv(" ", (char **)PROBLEM_FEATURES);
    return g_strconcat(of_problems, " " FEATURE_PROJECT, toolchain_has_make() ? " " FEATURE_MAKE : "", NULL);
}
