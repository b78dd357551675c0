/* The awards that follow from the standings: the winner, each group's winner, and each problem's first solver. */
#pragma once

#include "grader/contest/standings.h"

typedef struct {
    char *id; /* ICPC's: "winner", "group-winner-ID", "first-to-solve-ID" */
    char *citation;
    GPtrArray *teams; /* ids; none until someone has scored, and several in a tie */
} ContestAward;

/* An array of ContestAward, as things stand for this reader. It borrows from the snapshot. */
GArray *contest_awards(const ContestSnapshot *snapshot, const ContestReader *reader);
