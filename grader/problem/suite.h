/* A suite is the unit tests that one harness runs from one folder of an exercise. Each of its tests is a case.
 *
 * A version keeps a suite's files in suites/FOLDER/. A case names its suite in words: "pytest hidden". Until the tests
 * have been found, a suite has just one case, with no `test`, which stands for them all. runner/suites/ runs them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define EXERCISE_SUITES "suites"
#define SUITE_SCRIPT_FILE "run"
#define SUITE_AUTOGRADER_FILE "run_autograder"

typedef enum {
    SUITE_PYTEST,
    SUITE_JUNIT,
    SUITE_SCRIPT,
    SUITE_DRIVER, /* the built program itself, whose main is in provided/ */
    SUITE_GRADESCOPE,
    SUITE_KINDS,
} SuiteKind;

typedef struct {
    SuiteKind kind;
    const char *folder; /* "visible", "hidden" or "autograder"; static */
    bool one_by_one;    /* its script or driver can run a single test */
} Suite;

char *suite_text(const Suite *suite);
bool suite_parse(Suite *suite, const char *text);

/* "pytest", "junit" and so on; and the word for what it needs of a runner, or NULL. */
const char *suite_kind_name(SuiteKind kind);
const char *suite_need(SuiteKind kind);

/* Whether a file of this name, in visible/ or hidden/, holds tests for that harness. */
bool suite_is_test_file(SuiteKind kind, const char *name);
