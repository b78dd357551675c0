/* Standings: a snapshot's runs added up and ranked, as one reader may see them. They are never stored.
 *
 * Pass-fail is ICPC's ranking: most problems solved, then least time, then the earliest last solve. A solve's time is
 * rounded down to minutes, and each rejected run before it adds the penalty. A compile error is free.
 * With scores, the highest total is first. Either way equal teams share a rank, and are listed by name.
 *
 * A run whose result the reader may not see, or that has none, is pending. */
#pragma once

#include "grader/contest/sight.h"

/* One team on one problem. Times are microseconds from the start. */
typedef struct {
    guint judged;         /* with pass-fail, up to the solve and without compile errors */
    guint pending;        /* with pass-fail, before the solve */
    guint compile_errors; /* those that `judged` leaves out */
    guint uncounted;      /* for staff: runs from outside the team's time */
    bool uncertain;       /* a pending run could change the points */
    bool solved, first_solve;
    gint64 time;      /* of the solve, or of the last gain in points */
    gint64 days_late; /* of the latest run that the points come from */
    mpq_t points;     /* after the late penalty */
} StandingsCell;

typedef struct {
    const char *team, *name;
    guint rank; /* from 1; 0 for a team that is hidden, disqualified or no longer listed, which only staff get */
    guint solved;
    gint64 total_time; /* microseconds, with penalties */
    gint64 time;       /* the latest of the cells' */
    mpq_t points;
    StandingsCell *cells; /* one for each problem */
    char *sort_key;
} StandingsRow;

typedef struct {
    ContestClock *clock;
    gint64 now;
    bool frozen;         /* for this reader */
    guint problem_count; /* 0 while the reader may not see the problems */
    GPtrArray *rows;     /* of StandingsRow: the ranked in order, then the others */
} Standings;

/* With a `group`, its teams are ranked alone. A reader who may not see the standings gets no rows. */
Standings *standings_new(const ContestSnapshot *snapshot, const ContestReader *reader, const char *group);

/* One unranked row: a team's own results, which neither the freeze nor private standings hide from it. */
Standings *standings_of_team(const ContestSnapshot *snapshot, const char *team);

void standings_free(Standings *standings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standings, standings_free)
