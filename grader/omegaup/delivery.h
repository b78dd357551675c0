/* Handing results to the site: their files, then their rows, then the broadcasts. It blocks, and is harmless to
 * repeat. A run that the frontend has deleted, or has marked for a rejudge since, is left as it is; that is success. */
#pragma once

#include "grader/omegaup/broadcaster.h"

typedef struct {
    gint64 id;              /* omegaUp's */
    const char *guid;       /* MySQL can give a deleted run's id to another submission */
    bool rejudged;          /* so it may replace a verdict: an admin can rejudge from the tree, unknown to MySQL */
    GBytes *details;        /* the full result; the site gets the submitter's copy */
    GBytes *logs, *outputs; /* optional */
} SiteResult;

/* A result in the form that the site gets. It borrows nothing. */
typedef struct Delivery Delivery;

Delivery *delivery_new(const SiteResult *result, GError **error);
void delivery_free(Delivery *delivery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)

/* The bytes of its files. */
size_t delivery_size(const Delivery *delivery);

/* In one transaction, so one that is at fault fails them all. `wait` is as for tables_lock. */
bool deliver(Site *site, Broadcaster *broadcaster, Delivery **deliveries, guint count, bool wait, GError **error);
