/* Multi-pass problems: the validator has the submission run again on the same case, with an input that it wrote. */
#pragma once

#include "runner/judge/lookahead.h"

/* Calls `run` for each pass, until one is not accepted or the validator asks for no more. The outcome is that pass's,
 * with the most time and memory that any pass took. */
bool passes_run(JobGrading *grading, const Trial *trial, CaseRunner run, CaseOutcome *outcome, GError **error);
