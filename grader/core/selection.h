/* Selecting runs by lines of text: a run id, a name (OWNER/NAME for a submitter's) or problem=ALIAS. */
#pragma once

#include "grader/core/internal.h"

/* Whether the lines can name only a slice's worth of runs, so that the core's thread may select them. */
bool selection_is_short(GBytes *lines);

/* The set of runs (slices.h), or NULL if a line is unknown. Any thread that owns `db`. With an `ephemeral_db`, an
 * ephemeral run is refused as such, rather than as unknown. */
GBytes *selection_read(Db *db, Db *ephemeral_db, GBytes *lines, GError **error);
