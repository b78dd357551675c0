/* Handing one result to the site: its files, then its rows, then the broadcast. It blocks, and is harmless to repeat.
 */
#pragma once

#include "grader/omegaup/broadcaster.h"

typedef struct {
    gint64 id;              /* omegaUp's */
    const char *guid;       /* MySQL can give a deleted run's id to another submission */
    bool rejudged;          /* so it may replace a verdict: an admin can rejudge from the tree, unknown to MySQL */
    GBytes *details;        /* the full result; the site gets the submitter's copy */
    GBytes *logs, *outputs; /* optional */
} SiteDelivery;

/* A run that the frontend has deleted, or has marked for a rejudge since, is left as it is; that is success. */
bool deliver(Site *site, Broadcaster *broadcaster, const SiteDelivery *delivery, GError **error);
