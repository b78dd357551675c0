/* What rejudges changed, from the ledger alone, so that a mount serves as well as a state folder. */
#pragma once

#include "grader/base/json.h"

#include <stdbool.h>

/* An array of objects, by run: run_id, owner, name, user, contest, problem, old_verdict, old_score, verdict, score and
 * time. Only a run's latest rejudge counts, unless `all`; a `problem` of NULL is any.
 * `pending` gets the number of runs whose rejudge has no result yet. */
json_t *changes_list(const char *folder, const char *problem, bool all, gint64 *pending, GError **error);
