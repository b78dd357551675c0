/* A line of conditions on runs, such as `contest=cup problem=A verdict=WA,TLE`. For any thread that owns `db`. */
#pragma once

#include "grader/core/internal.h"

/* Whether the line begins with a condition's key. */
bool conditions_begin(const char *line);

/* Adds the runs that meet them all to a set (slices.h). With a `contest`, only its runs can. */
bool conditions_select(const Core *core, Db *db, const char *contest, const char *line, GByteArray *runs,
                       GError **error);
