/* The core's side of ending attempts. claim.h has the calls that doors use. */
#pragma once

#include "grader/core/claim.h"
#include "grader/core/internal.h"
#include "grader/problem/problem.h"

/* Since the start. */
typedef struct {
    gint64 retries, abandoned, finished;
} AttemptCounts;

typedef struct AttemptTable AttemptTable;

AttemptTable *attempts_new(void);
void attempts_free(AttemptTable *table);
AttemptCounts attempts_counts(Core *core);

/* While another thread works for an attempt, whatever would end it is kept back, in order, until that is done. */
void attempt_pause(Core *core, gint64 attempt_id);
void attempt_resume(Core *core, gint64 attempt_id);

/* The run cannot be graded, whatever its runner reports. If the cause is damage (ERROR_DAMAGED) the run ends as JE;
 * any other costs it an attempt. */
void attempt_spoil(Core *core, Claim *claim, const GError *cause);

void attempts_expire(Core *core, gint64 now);
void attempts_give_up(Core *core);

/* A rejudge, inside a transaction: ends any attempt, and queues the run on the terms that `run` now has. `by` may be
 * NULL. */
void run_start_over(Core *core, const Run *run, const Problem *version, const char *by);

/* Inside a transaction: takes the run out of any staging, with the attempt or the result that it has there. */
void run_unstage(Core *core, gint64 run_id, const char *reason);

/* Inside a transaction: if the run is being graded, ends that attempt at no cost. The run keeps its place. */
void run_interrupt(Core *core, const Run *run, const char *reason);
