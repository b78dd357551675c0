/* What this runner can do that those of the first release cannot. */
#include "runner/worker/features.h"

#include "grader/problem/problem.h"

char *worker_features(const Settings *settings)
{
    return g_strjoinv(" ", (char **)PROBLEM_FEATURES);
}
