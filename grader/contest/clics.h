/* The objects of ICPC's Contest API, version 2026-01, as one reader may see them.
 * The feed is made of these, and an endpoint of the API is one call of clics_endpoint_line.
 * All results are new values. */
#pragma once

#include "grader/contest/clics_values.h"
#include "grader/contest/sight.h"

typedef struct {
    const ContestSnapshot *snapshot;
    ContestReader reader;
    const json_t *languages; /* an array of clics_language, with every language that a run may have */
} ClicsView;

json_t *clics_language(const char *id, const char *name, const char *const *extensions);

/* "contest" and "state" give an object. "judgement-types", "languages", "problems", "groups", "organizations", "teams",
 * "clarifications" and "awards" give an array. No other name may be asked for. */
json_t *clics_endpoint(const ClicsView *view, const char *name);

/* The same as text; and also the arrays "submissions" and "judgements", which can be large. */
GBytes *clics_endpoint_line(const ClicsView *view, const char *name);
const char *clics_endpoint_name(size_t index); /* NULL after the last */

/* One object, or NULL if there is none that the reader may see. A run has one judgement, which has the run's id. */
json_t *clics_submission(const ClicsView *view, const ContestRun *run);
json_t *clics_judgement(const ClicsView *view, const ContestRun *run);
json_t *clics_clarification(const ClicsView *view, const ContestMessage *message);

/* A team that clics_submission has named. */
json_t *clics_team(const ClicsView *view, const char *id);

json_t *clics_state(const ContestClock *clock, gint64 now);
