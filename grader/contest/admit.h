/* Whether a team may submit. */
#pragma once

#include "grader/contest/run.h"

typedef struct {
    const char *team;     /* from contest_team_of; NULL for someone who takes no part, or for a try-out by staff */
    const char *problem;  /* an id or a label; NULL while it is not known */
    const char *language; /* the same */
    const char *const *extensions; /* of that language, ending in NULL; or NULL */
    gint64 time;                   /* microseconds since 1970 */
    bool by_staff;                 /* for a team: the limits on number and rate do not apply */
} ContestSubmission;

/* `runs` holds the team's ContestRuns so far, or is NULL; other teams' among them are passed over.
 * A refusal's message says why, and when to try again. If waiting for a known time will help, *retry_at (optional) is
 * that time; otherwise it is CONTEST_NEVER. Before the start, no refusal tells which problems there are. */
bool contest_admit(const ContestClock *clock, const ContestSubmission *submission, const GPtrArray *runs,
                   gint64 *retry_at, GError **error);

/* Its terms may name a language by its id, or by one of its extensions. */
bool contest_allows_language(const Contest *contest, const char *id, const char *const *extensions);
