/* What a harness said of its tests, and the readers of each format that says it. Plain functions; any thread.
 *
 * A student's code can write into any report, so a reader takes any bytes. What it cannot read passes no test. */
#pragma once

#include "grader/score/outcome.h"

typedef struct {
    char *id;   /* the same in every run, and unique in its report */
    char *name; /* for people */
    Verdict verdict;
    bool skipped;            /* it is then WA */
    double score, max_score; /* 1 or 0 out of 1, unless the report gives points */
    bool hidden;             /* only a Gradescope report says so */
    char *message, *trace;   /* either may be NULL */
    Meta meta;               /* as far as it is known */
} TestResult;

typedef struct {
    GPtrArray *tests;    /* of TestResult, in the report's order */
    GHashTable *by_id;   /* borrows from them */
    GHashTable *repeats; /* from a name to how often it has come */
    char *fault;         /* why tests may be missing, as a sentence; or NULL */

    bool obeys_choice; /* of a script's list of tests: it can also run just one of them */

    /* Gradescope's score for the whole submission: the stated one, or else the sum. */
    double total;
    bool total_overrides; /* it is stated, and is not the sum */

    /* A driver's. A group is all the tests whose ids begin with its own, such as those of a file. */
    GPtrArray *groups; /* of TestResult: those that failed as a whole */
    char *running;     /* the test or group that had begun when the report ended, or NULL */
    bool running_is_group;
    char *missing_module; /* that a test file could not import, or NULL */
} TestReport;

TestReport *test_report_new(void);
void test_report_free(TestReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestReport, test_report_free)

/* An empty table that owns its keys and its TestReports. */
GHashTable *test_reports_new(void);

/* Adds a test with this verdict. A name that comes again gets its count after it, to make the id. */
TestResult *test_report_add(TestReport *report, const char *name, Verdict verdict);

/* Adds a test under its own id, and owns it. If the id is there already, the worse of the two stays. */
void test_report_take(TestReport *report, TestResult *result);
TestResult *test_result_new(const char *id, const char *name, Verdict verdict);
TestResult *test_result_copy(const TestResult *result, const char *id);
void test_result_free(void *data);

/* Keeps the first fault. */
void test_report_fault(TestReport *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The readers. Each gives a report, whatever the bytes. */
TestReport *tap_read(GBytes *text);
TestReport *junit_xml_read(GBytes *text);
TestReport *gradescope_read(GBytes *text);
TestReport *events_read(GBytes *text); /* what the programs of drivers/ write; events.c specifies it */
