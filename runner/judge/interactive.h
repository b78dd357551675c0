/* libinteractive problems, in which the setter's program, Main, calls functions that the submission defines.
 *
 * settings.json has generated code, the glue, for each interface in each language. The submission is built once for
 * each of its interfaces, and Main once. On a case they all run together, each in its own box, and pass their calls
 * through FIFOs. Only Main reads the case's input, and what it prints is the case's output. */
#pragma once

#include "runner/judge/job.h"

/* Why the problem does not take the submission, which is in a language with this suffix; or NULL. */
char *interactive_objection(const Job *job, const char *suffix);

/* Builds and loads all the programs, and sets the grading's `interactive`. Its `program` is one of the submission's:
 * one that did not compile if there is any, and then no case can be run. */
bool interactive_start(JobGrading *grading, GError **error);
void interactive_free(Interactive *interactive);

/* Runs one case, with Main's output going to the judge's capture. Leaves the verdict OK if that is to be scored. */
bool interactive_run(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error);

/* Fails if a compiled program has been damaged since it was built. */
bool interactive_check(const Interactive *interactive, GError **error);
