/* Who may see what. Standings, the feed and the tree all ask here, and decide nothing of their own. */
#pragma once

#include "grader/contest/run.h"

typedef struct {
    ContestReaderKind kind;
    const char *team; /* for READER_TEAM */
} ContestReader;

/* What a reader may learn of a run. Each includes those before it. */
typedef enum {
    SIGHT_NONE,      /* not even that it exists */
    SIGHT_EXISTS,    /* its team, problem, language and time; not even whether it has been judged */
    SIGHT_PASS_FAIL, /* its verdict, with PA as WA: what SIGHT_VERDICT comes to where no score counts */
    SIGHT_VERDICT,   /* its verdict and score */
    SIGHT_GROUPS,    /* the verdict and score of each group */
    SIGHT_SUBMITTER, /* the verdict of each case and all of a visible one, but nothing that could give a case away */
    SIGHT_ALL,       /* also the whole result, the logs and the outputs */
} Sight;

/* The reader that a person is. `staff` says that their role outside the contest already makes them staff.
 * `person` is NULL for someone unknown. The result borrows from `contest` or `person`. */
ContestReader contest_reader(const Contest *contest, const char *person, bool staff);

Sight contest_sight(const ContestClock *clock, const ContestReader *reader, const ContestRun *run, gint64 now);

/* The same for the scoreboard, which shows every team the same: there the freeze hides a team's own results too. */
Sight contest_scoreboard_sight(const ContestClock *clock, const ContestReader *reader, const ContestRun *run,
                               gint64 now);

/* The source and the compiler's messages: for staff, and for the team that wrote it. */
bool contest_sees_source(const ContestReader *reader, const ContestRun *run);

/* The names, statements, samples and starter files of the problems. */
bool contest_sees_problems(const ContestClock *clock, const ContestReader *reader, gint64 now);

bool contest_sees_standings(const Contest *contest, const ContestReader *reader);
bool contest_sees_team(const Contest *contest, const ContestReader *reader, const char *team);
bool contest_sees_message(const Contest *contest, const ContestReader *reader, const ContestMessage *message);
