/* What every harness does: lay out a suite's files, run one command on them, and account for a test with no result. */
#pragma once

#include "runner/suites/harness.h"

/* Below the scratch folder, beside the working folder: a harness's own files, and its report. */
#define HARNESS_NAME "harness"
#define HARNESS_FOLDER SANDBOX_SCRATCH "/" HARNESS_NAME
#define REPORT_NAME HARNESS_NAME "/report"

/* The CPU time of a run that lists tests, in microseconds, unless the exercise's own limit allows more. */
#define LISTING_TIME (60 * G_TIME_SPAN_SECOND)

typedef struct {
    const SuiteJob *job;
    FileSet *own;   /* the suite's files, by their names in its folder */
    FileSet *files; /* all that the scratch folder starts with */
    GStrv command, environment;
    const char *folder; /* the working folder */
    SandboxLimits limits;
    bool probes_network;
    bool keeps_output; /* stdout is the report, and is not put with stderr */

    SandboxReport ended; /* the last run */
    Meta meta;           /* the same */
} SuiteBox;

/* With the suite's files laid over the built submission, if there is one, and the limits of one test. `box` must start
 * as {0}. The environment is that of `language`, which may be NULL. */
bool suite_box_open(SuiteBox *box, const SuiteJob *job, const Language *language, GError **error);
void suite_box_clear(SuiteBox *box);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SuiteBox, suite_box_clear)

/* The values for a language's command or environment. */
Placeholders suite_box_placeholders(const SuiteBox *box, const Language *language);

void suite_box_set_time(SuiteBox *box, gint64 cpu);
void suite_box_set_variable(SuiteBox *box, const char *name, const char *value);
void suite_box_put_text(SuiteBox *box, const char *name, const char *text);
void suite_box_put_all(SuiteBox *box, const char *folder, const FileSet *files);

bool suite_box_run(SuiteBox *box, GError **error);

/* A report that the last run left, or NULL. Of one that is too large, only the start. */
GBytes *suite_box_read(const SuiteBox *box, const char *name);

/* The end of the last run's stderr, or NULL. */
char *suite_box_errors(const SuiteBox *box);

/* The failure of a test that the last run did not report, by how that run ended. `fault` is the report's, or NULL. */
TestResult *suite_box_blame(const SuiteBox *box, const char *id, const char *fault);
