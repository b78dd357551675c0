/* Judging one submission: compile it, run each case in the sandbox, validate, and add up.
 *
 * The problem's files and the compiled programs are checked against their hashes around each job; damage gives JE.
 *
 * A Judge is one slot: it owns a sandbox and grades one job at a time, on the thread that calls it. */
#pragma once

#include "grader/files/survey.h"
#include "grader/problem/problem.h"
#include "grader/score/result.h"
#include "runner/build/program.h"

typedef struct Judge Judge;

typedef struct {
    Problem *problem;
    const char *language;
    GBytes *source;
    mpq_srcptr max_score;
    ScoreMode score_mode;
    const json_t *parts; /* from earlier attempts, by case name, or NULL. Valid ones are not run again. */
    bool artifacts;      /* whether to make logs.txt and files.zip */
    bool in_bulk;        /* many more in this language follow, so a precompiled header is worth waiting for */

    /* Optional, and atomic: how many runners have nothing to do. The job borrows them to run cases side by side, and
     * gives them back when the count falls below 0. */
    int *spare_runners;

    /* Optional. Called with each case's checkpoint as it finishes, and with NULLs at other signs of life.
     * Returning false ends the job early, with a JE result. */
    bool (*progress)(const char *case_name, const json_t *part, void *data);
    void *data;

    FileSet *files;    /* in place of `source`: a project. With no `language`, its files tell which it is. */
    const char *name;  /* of `source`, as its author saved it, or NULL. Only an exercise builds it under that name. */
    const char *entry; /* the one of `files` that a person chose as the entry point, or NULL */

    Limits limits; /* judge_run sets these: the problem's, with any more time that it gives the language */

    /* For a package's own solution: only the cases named here are run, and each gets its output as its value, in place
     * of having it compared. NULL for a submission. */
    GHashTable *outputs_to_make;
    GHashTable *test_lists; /* the same, while its unit tests are being found: each suite gets its TestReport */
} Job;

/* For a job that owns its source or files: lets go of them. */
void job_release(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_release)

typedef struct {
    json_t *result;       /* settled. A fault of ours is a JE result, never an error. */
    GBytes *logs, *files; /* logs.txt and files.zip, or NULL */
    bool machine_fault;   /* it is JE for a cause that the next job may well meet too, such as a full disk */
} Outcome;

/* Fails, saying why, if this machine cannot isolate programs. Both arguments must outlive the judge. */
Judge *judge_new(const Settings *settings, const Languages *languages, GError **error);
void judge_free(Judge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Judge, judge_free)

/* Tries whether the cache has room and the sandbox runs a program. */
bool judge_check(Judge *judge, GError **error);

/* A JE, whose result is not settled. */
Outcome outcome_failure(const GError *cause);

Outcome judge_run(Judge *judge, const Job *job);
void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)
