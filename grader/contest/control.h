/* The lines that staff write to a contest's `control`. */
#pragma once

#include "grader/contest/run.h"

/* "start", "extend 10m", "extend -2d TEAM", "disqualify TEAM". A team's id is the rest of the line.
 * This looks only at the words, so it also reads a stored decision back. */
bool contest_decision_parse(const char *line, gint64 now, ContestDecision *decision, GError **error);
char *contest_decision_text(const ContestDecision *decision);

/* Whether the decision can be made at its time. A person's name in it is changed to their team's id.
 * Only `finalize` looks at the snapshot's runs and messages. */
bool contest_decision_check(const ContestSnapshot *snapshot, ContestDecision *decision, GError **error);
