/* What this runner can do that those of the first release cannot. */
#include "runner/worker/features.h"

#include "grader/files/survey.h"
#include "grader/problem/problem.h"
#include "runner/build/toolchain.h"
#include "runner/suites/harness.h"

char *worker_features(const Settings *settings)
{
    g_autofree char *of_problems = g_strjoinv(" ", (char **)PROBLEM_FEATURES);
    GString *words = g_string_new(of_problems);
    g_string_append(words, " " FEATURE_PROJECT);
    if (toolchain_has_make())
        g_string_append(words, " " FEATURE_MAKE);
    for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++)
        if (suite_need(kind) && !harness_lack(kind))
            g_string_append_printf(words, " %s", suite_need(kind));
    return g_string_free(words, FALSE);
}
