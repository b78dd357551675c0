/* One input/output case of an exercise. */
#pragma once

#include "runner/judge/job.h"

/* Runs the loaded program with the case's arguments and files, into the judge's capture. Fills the outcome's meta and
 * errors, and leaves its verdict OK if there is an output to be scored. */
bool exercise_case_run(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error);

/* Then scores the capture and the files that the program wrote, and keeps what a report shows of a failure. */
bool exercise_case_score(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error);

/* Then, in the cases' order, drops that again if the result already shows enough failures. */
void exercise_case_ration(JobGrading *grading, CaseOutcome *outcome);

/* A copy of a program's environment that tells support/sitecustomize.py what to do with prompts. */
GStrv exercise_environment(const Exercise *exercise, const char *const *environment);
