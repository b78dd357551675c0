/* What this runner can do that those of the first release cannot. */
#include "runner/worker/features.h"

#include "grader/files/survey.h"
#include "grader/problem/problem.h"

/* Where a box finds it. */
#define MAKE "/usr/bin/make"

char *worker_features(const Settings *settings)
{
    g_autofree char *of_problems = g_strjoinv(" ", (char **)PROBLEM_FEATURES);
    bool has_make = g_file_test(MAKE, G_FILE_TEST_IS_EXECUTABLE);
    return g_strconcat(of_problems, " " FEATURE_PROJECT, has_make ? " " FEATURE_MAKE : "", NULL);
}
