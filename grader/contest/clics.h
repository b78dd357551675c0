/* The objects of ICPC's Contest API, version 2026-01, as one reader may see them.
 * The feed is made of these, and an endpoint of the API is one call of clics_endpoint. All results are new values. */
#pragma once

#include "grader/contest/sight.h"

#define CLICS_VERSION "2026-01"

typedef struct {
    const ContestSnapshot *snapshot;
    ContestReader reader;
    const json_t *languages; /* an array of clics_language, with every language that a run may have */
} ClicsView;

json_t *clics_language(const char *id, const char *name, const char *const *extensions);

/* "contest" and "state" give an object. "judgement-types", "languages", "problems", "groups", "organizations", "teams",
 * "submissions", "judgements", "clarifications" and "awards" give an array. Any other name gives NULL. */
json_t *clics_endpoint(const ClicsView *view, const char *name);

/* One object, or NULL if there is none that the reader may see. A run has one judgement, which has the run's id. */
json_t *clics_submission(const ClicsView *view, const ContestRun *run);
json_t *clics_judgement(const ClicsView *view, const ContestRun *run);
json_t *clics_clarification(const ClicsView *view, const ContestMessage *message);

/* A team that clics_submission has named. */
json_t *clics_team(const ClicsView *view, const char *id);

json_t *clics_state(const ContestClock *clock, gint64 now);

/* An id of ours as one that ICPC allows. One that it does not allow is respelt, and given a hash to stay unique. */
json_t *clics_id(const char *id);
json_t *clics_number_id(gint64 id);

/* From microseconds. CONTEST_NEVER is null. */
json_t *clics_time(gint64 time);
json_t *clics_length(gint64 length);
json_t *clics_contest_time(const ContestClock *clock, gint64 time);
