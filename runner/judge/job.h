/* What the files of this folder share while a job is in progress. */
#pragma once

#include "grader/base/file.h"
#include "grader/score/tally.h"
#include "runner/judge/checker.h"
#include "runner/judge/judge.h"

struct Judge {
    const Settings *settings;
    const Languages *languages;
    Sandbox *sandbox;
    Compiler *compiler;
    Checker *checker;
    Fd capture;                /* the current case's output */
    GPtrArray *more_sandboxes; /* see judge_sandbox */
};

typedef struct Interactive Interactive;

/* One job in progress. */
typedef struct {
    Judge *judge;
    const Job *job;
    Artifacts *artifacts;
    Tally *tally;
    Program *program;          /* the submission, or else... */
    GHashTable *outputs;       /* ...what an output-only one holds */
    Interactive *interactive;  /* the programs of a libinteractive problem; else NULL */
    gint64 wall_time;          /* of the cases so far, in microseconds */
    gint64 output_size;        /* of the same, in bytes */
    int cases_shown;           /* failed cases of an exercise whose excerpts the result keeps */
    GHashTable *suite_reports; /* from each suite that has run to its TestReport; or NULL */
    int tests_explained;       /* failed unit tests whose messages the result keeps */
    gint64 reported_at;        /* monotonic, in microseconds */
} JobGrading;

/* For problems that run several programs at once. Number 0 is the judge's own, and others start when first asked for.
 */
Sandbox *judge_sandbox(Judge *judge, guint number, GError **error);

/* Passes on a case's checkpoint, or with NULLs a sign of life. Fails if the job is no longer wanted. */
bool grading_report(JobGrading *grading, const char *case_name, const json_t *part, GError **error);

/* Gives signs of life while a program runs. */
Pulse grading_pulse(JobGrading *grading);

/* The end of stderr, where a traceback's cause is; NULL if it is empty. */
char *errors_to_show(GBytes *errors);
