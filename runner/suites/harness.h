/* Running unit tests. A harness is what runs one kind of suite (grader/problem/suite.h); harness.c has their table.
 *
 * A suite runs in the box that holds the built submission. Its files come only in that run's scratch folder, so no
 * other suite or case ever has them. pytest and JUnit are run by a small driver of ours (driven.c). A teacher's own
 * script, C driver or autograder writes a report in a known format (scripts.c). */
#pragma once

#include "grader/files/fileset.h"
#include "grader/problem/suite.h"
#include "runner/build/program.h"
#include "runner/suites/report.h"

/* The id of the case that holds a Gradescope autograder's own total, where that is not the sum of its tests. */
#define TOTAL_TEST "(total)"

typedef struct {
    const Settings *settings;
    const Languages *languages;
    Sandbox *sandbox;
    const Problem *problem;
    Suite suite;
    Limits limits;          /* the problem's, with any more time that it gives the language */
    const Program *program; /* loaded in the sandbox; NULL for an autograder, which builds the submission itself */
    const FileSet *files;   /* the submission as it was handed in */
    Pulse pulse;
} SuiteJob;

/* Runs the tests with these ids, and gives a report that has every one of them. NULL is a fault of the machine. */
TestReport *harness_run(const SuiteJob *job, const GPtrArray *ids, GError **error);

/* Runs all the tests on a solution, with time to spare, and gives the harness's own report. */
TestReport *harness_list(const SuiteJob *job, GError **error);

/* Why this machine cannot run that kind, as a sentence; NULL if it can. */
const char *harness_lack(SuiteKind kind);
