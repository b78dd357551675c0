/* Running one submission's cases side by side, on the runners that a pool has to spare.
 *
 * The job's own thread still takes the cases in order, and alone applies the stop rule and the overall limits. Other
 * threads, each with a Judge of its own, merely have later cases ready for it. What they ran in vain is dropped, and
 * a case that met a fault there is run again by the job's thread. So the result is that of running them in order. */
#pragma once

#include "runner/judge/job.h"

/* Runs and scores one case. It may use the grading's judge, job and program, but nothing of the earlier cases. */
typedef bool (*CaseRunner)(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error);

typedef struct Lookahead Lookahead;

Lookahead *lookahead_new(JobGrading *grading, CaseRunner run);
void lookahead_free(Lookahead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookahead, lookahead_free)

/* Does what the CaseRunner would. Cases must be taken in rising order; those that are left out are not wanted. */
bool lookahead_take(Lookahead *ahead, const Trial *trial, CaseOutcome *outcome, GError **error);
