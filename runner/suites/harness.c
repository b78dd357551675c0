/* The table of harnesses. */
#include "runner/suites/harness.h"

#include "grader/base/error.h"
#include "runner/suites/driven.h"
#include "runner/suites/scripts.h"

static const struct {
    TestReport *(*run)(const SuiteJob *job, const GPtrArray *ids, GError **error); /* no ids: list them */
    const char *const *files;                                                      /* that it needs, or NULL */
    const char *lack;
} HARNESSES[SUITE_KINDS] = {
    [SUITE_PYTEST] = {pytest_run, (const char *const[]){"/usr/lib/python3/dist-packages/pytest", NULL},
                      "pytest is not installed on this machine. Install it (on Debian: apt install python3-pytest)."},
    [SUITE_JUNIT] = {junit_run, JUNIT_JARS,
                     "JUnit is not installed on this machine. Install it (on Debian: apt install junit4 junit5)."},
    [SUITE_SCRIPT] = {script_run},
    [SUITE_DRIVER] = {script_run},
    [SUITE_GRADESCOPE] = {autograder_run},
};

const char *harness_lack(SuiteKind kind)
{
    for (const char *const *file = HARNESSES[kind].files; file && *file; file++)
        if (!g_file_test(*file, G_FILE_TEST_EXISTS))
            return HARNESSES[kind].lack;
    return NULL;
}

TestReport *harness_run(const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    const char *lack = harness_lack(job->suite.kind);
    if (lack) {
        fail(error, ERROR_NOT_FOUND, "%s", lack);
        return NULL;
    }
    return HARNESSES[job->suite.kind].run(job, ids, error);
}

TestReport *harness_list(const SuiteJob *job, GError **error)
{
    return harness_run(job, NULL, error);
}
