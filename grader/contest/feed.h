/* event-feed.ndjson: ICPC's event feed, as one reader may see it.
 *
 * No events are stored. The feed is written from a snapshot: the contest and its people, then each submission,
 * judgement and clarification as it now stands, in the order in which it last changed, then the awards.
 *
 * A line's token holds the time of that change, so resuming means writing what has changed since. Some lines may come
 * twice, which ICPC allows. A change of state or a decision can alter what is visible of any run, so a token from
 * before one gets everything again. A token counts no hidden event, and so tells nothing of one. */
#pragma once

#include "grader/contest/clics.h"

/* All of the feed if `since` is NULL; otherwise what follows that token, which may be nothing.
 * *next (optional) is the token to pass with the next snapshot, for a connection that stays open.
 * A token of another reader, or from before the contest was installed anew, is ERROR_INVALID: read from the start. */
GBytes *contest_feed(const ClicsView *view, const char *since, char **next, GError **error);

/* Whether contest_feed would take this token. */
bool contest_feed_resumes(const Contest *contest, const ContestReader *reader, const char *token, gint64 now);
