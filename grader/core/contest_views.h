/* The files that are derived from all of a contest's runs. Each is a view (views.h) of a snapshot, for one reader. */
#pragma once

#include "grader/core/contests.h"
#include "grader/core/views.h"

extern const ViewKind CONTEST_VIEW;

typedef enum {
    CONTEST_SCOREBOARD_TEXT,
    CONTEST_SCOREBOARD_CSV,
    CONTEST_SCOREBOARD_JSON,
    CONTEST_MARKS,
    CONTEST_FEED,
    CONTEST_OBJECTS,
} ContestFile;

/* The argument for CONTEST_VIEW. `detail` is a scoreboard's group, the token that a feed follows, or the endpoint whose
 * objects are wanted; or NULL. */
char *contest_view_argument(const HostedContest *hosted, ContestFile file, const ContestReader *reader,
                            const char *detail);
