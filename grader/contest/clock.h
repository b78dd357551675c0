/* The clock: when a contest starts, freezes and ends, for everyone and for each team.
 *
 * A clock is a Contest with the staff's decisions applied to it in order. It holds times and no state: the state is
 * worked out from the time that the caller gives. So a start or an end needs no timer, and counts even if it fell while
 * the grader was down. Times are microseconds since 1970, or CONTEST_NEVER. */
#pragma once

#include "grader/contest/contest.h"

typedef enum {
    DECISION_START,
    DECISION_END,
    DECISION_THAW,
    DECISION_FINALIZE,
    DECISION_EXTEND,
    DECISION_DISQUALIFY,
    DECISION_REQUALIFY,
    DECISION_FREEZE,
    DECISION_UNDO,
} ContestDecisionKind;

typedef struct {
    ContestDecisionKind kind;
    gint64 time;      /* when it was made */
    gint64 length;    /* in microseconds: an extension's, which may be negative; or from `time` back to a freeze */
    const char *team; /* an interned id, or NULL for everyone */
    ContestDecisionKind undoes; /* DECISION_UNDO cancels the latest of this kind that stands */
} ContestDecision;

typedef enum {
    CONTEST_PENDING,
    CONTEST_RUNNING,
    CONTEST_FROZEN,
    CONTEST_ENDED,
    CONTEST_THAWED,
    CONTEST_FINAL,
} ContestState;

typedef struct {
    Contest *contest;
    GArray *decisions; /* of ContestDecision, in order */

    /* For a team with no extension of its own. Some may lie in the future. */
    gint64 start, freeze, end, due;
    gint64 last_end; /* of any team */
    gint64 thaw, finalized;

    gint64 extension;  /* the sum of those for everyone, in microseconds */
    GHashTable *teams; /* what was decided for single teams */
} ContestClock;

/* The decisions are taken as made: control.h checks one beforehand. */
ContestClock *contest_clock_new(const Contest *contest, const ContestDecision *decisions, guint count);
ContestClock *contest_clock_decide(const ContestClock *clock, const ContestDecision *decision);
ContestClock *contest_clock_ref(const ContestClock *clock);
void contest_clock_unref(ContestClock *clock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ContestClock, contest_clock_unref)

/* Whether a decision of this kind was made, and not undone. */
bool contest_has_decided(const ContestClock *clock, ContestDecisionKind kind);

ContestState contest_state(const ContestClock *clock, gint64 now);
const char *contest_state_name(ContestState state);

/* Whether the freeze has begun and not thawed. This can outlast the end, and even finalizing. */
bool contest_is_frozen(const ContestClock *clock, gint64 now);

/* The first moment after `now` at which the state changes by itself, for a timer that wakes readers. */
gint64 contest_next_change(const ContestClock *clock, gint64 now);

/* For one team, or for everyone if `team` is NULL. A run counts from the start up to, but not at, the team's end. */
gint64 contest_team_end(const ContestClock *clock, const char *team);
gint64 contest_team_due(const ContestClock *clock, const char *team);
gint64 contest_team_extension(const ContestClock *clock, const char *team);
bool contest_is_disqualified(const ContestClock *clock, const char *team);

/* The ids of the teams that have time of their own or are disqualified, in order. The array borrows them. */
GPtrArray *contest_decided_teams(const ContestClock *clock);

/* The line of the file `state`: "running now=... start=... end=...", with the team's own end and due time. */
char *contest_state_line(const ContestClock *clock, const char *team, gint64 now);
