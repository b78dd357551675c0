/* The scoreboard's three files. Each has the ranked rows only. */
#pragma once

#include "grader/contest/standings.h"

/* For a terminal, with a legend. */
char *scoreboard_text(const Standings *standings);

/* For a spreadsheet: rank, id and team; the totals; then for each problem its result, tries and pending runs. */
char *scoreboard_csv(const Standings *standings);

/* ICPC's scoreboard object, as one line. A first solve has DOMjudge's `first_to_solve`. */
char *scoreboard_json(const Standings *standings);

/* For a team: the one row of standings_of_team, as a new value. */
json_t *scoreboard_own(const Standings *standings);
