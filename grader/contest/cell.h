/* For standings.c: adding up one team's runs on one problem. */
#pragma once

#include "grader/contest/standings.h"

typedef struct {
    const ContestRun *run;
    StandingsRow *row;
    guint problem; /* its index */
    bool pending;  /* for this reader, so the run's result must not be looked at */
} SeenRun;

/* Fills in the cell of these runs, which are in order of time, and adds it to its row. */
void cell_add_up(const ContestClock *clock, const SeenRun *runs, guint count);
