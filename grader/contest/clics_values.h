/* Ids and times as ICPC writes them. All results are new values. */
#pragma once

#include "grader/contest/clock.h"

/* An id of ours as one that ICPC allows. One that it does not allow is respelt, and given a hash to stay unique. */
json_t *clics_id(const char *id);
json_t *clics_number_id(gint64 id);

/* From microseconds. CONTEST_NEVER is null. */
json_t *clics_time(gint64 time);
json_t *clics_length(gint64 length);
json_t *clics_contest_time(const ContestClock *clock, gint64 time);
