/* Messages for omegaUp's broadcaster. They wait in memory and go out in order from a thread of their own, so a slow
 * broadcaster delays no verdict. One that cannot be delivered within a minute is dropped and counted. */
#pragma once

#include "grader/omegaup/site.h"
#include "grader/omegaup/tables.h"

typedef struct Broadcaster Broadcaster;

Broadcaster *broadcaster_new(Site *site, GError **error);

/* After site_stop. What still waits gets a moment to leave. */
void broadcaster_free(Broadcaster *broadcaster);

/* Any thread, and neither blocks: the frontend's own envelope, and a run that has become ready. */
void broadcaster_forward(Broadcaster *broadcaster, const json_t *envelope);
void broadcaster_announce(Broadcaster *broadcaster, const RunRow *row, const json_t *result);
