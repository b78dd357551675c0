/* A run's moves between waiting and final, as rows and ledger lines. All are for use inside a transaction. */
#pragma once

#include "grader/core/claim.h"
#include "grader/core/conclusion.h"
#include "grader/core/internal.h"
#include "grader/store/stagings.h"

/* Takes `fields`. An ephemeral run leaves no line. */
void run_record(Core *core, const Run *run, const char *event, json_t *fields);
void run_record_rejudge(Core *core, const Run *run, const char *by); /* `by` may be NULL */

/* The start of a row for a run that has none. Its attempts go on from all that were given out. */
Unfinished run_next_row(Core *core, gint64 run_id);

/* Both begin the row's next attempt: at the back of a level, or in the place that it had. */
void run_enqueue(Core *core, Unfinished *row, Level level);
void run_put_back(Core *core, Unfinished *row);

void run_conclude(Core *core, const Run *run, gint64 attempt, Conclusion *conclusion);

/* Adds a run that is in no staging to this one, on the terms that `run` has. */
void run_stage(Core *core, const Run *run, gint64 staging, const char *requirements);

/* Puts its staged result in force. */
void run_adopt_staged(Core *core, const StagedRun *staged, const char *by);

/* How many runs have this verdict now. Not only in a transaction. */
gint64 verdict_total(Core *core, Verdict verdict);
