/* Selecting runs by lines of text. A line is a run id, a name (OWNER/NAME for a submitter's), or conditions that must
 * all hold: `contest=cup problem=A verdict=WA,TLE team=owls language=java`. */
#pragma once

#include "grader/core/internal.h"

/* Whether the lines can name only a slice's worth of runs, so that the core's thread may select them. */
bool selection_is_short(GBytes *lines);

/* The set of runs (slices.h), or NULL if a line is refused. Any thread that owns `db`. With a `contest`, the lines
 * speak only of its runs, by the names that they have there. */
GBytes *selection_read(const Core *core, Db *db, const char *contest, GBytes *lines, GError **error);

/* Refuses a set that has a run of a contest that is final. */
bool selection_check_not_final(Core *core, GBytes *runs, GError **error);
