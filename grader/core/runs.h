/* A run's moves between waiting and final, as rows and ledger lines. All are for use inside a transaction. */
#pragma once

#include "grader/core/claim.h"
#include "grader/core/conclusion.h"
#include "grader/core/internal.h"

/* Takes `fields`. An ephemeral run leaves no line. */
void run_record(Core *core, const Run *run, const char *event, json_t *fields);

/* Both begin the row's next attempt: at the back of a level, or in the place that it had. */
void run_enqueue(Core *core, Unfinished *row, Level level);
void run_put_back(Core *core, Unfinished *row);

void run_conclude(Core *core, const Run *run, gint64 attempt, Conclusion *conclusion);

/* How many runs have this verdict now. Not only in a transaction. */
gint64 verdict_total(Core *core, Verdict verdict);
