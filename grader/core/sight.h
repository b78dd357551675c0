/* What a caller may see of a run. Every door asks here, and decides nothing itself.
 * grader/contest/sight.h has the levels, and the rules for a contest's runs. */
#pragma once

#include "grader/base/json.h"
#include "grader/contest/sight.h"
#include "grader/core/caller.h"
#include "grader/core/core.h"
#include "grader/store/records.h"

/* Any sight but SIGHT_NONE includes the job and the source.
 * With a `run` of NULL: what the caller may see of every run, as in the ledger, the events and scores.csv. */
Sight caller_sight(Core *core, const Caller *caller, const Run *run);

/* These two suit any thread. */

/* A result as someone with this sight gets it. The caller owns the answer, and must not change it. */
json_t *sight_result(Sight sight, json_t *result);

/* The same for its line, as in verdicts/. */
char *sight_line(Sight sight, const char *line);
