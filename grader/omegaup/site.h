/* What the bridge's threads share: the configuration, MySQL, the way to the core's thread, and what status shows. */
#pragma once

#include <stdatomic.h>

#include "grader/core/core.h"
#include "grader/omegaup/config.h"
#include "grader/omegaup/sql.h"

#define SITE_BATCH 128

typedef enum {
    PART_LOADER,
    PART_GITSERVER,
    PART_WRITE_BACK,
    PART_BROADCASTER,
    PART_COUNT,
} BridgePart;

extern const char *const PART_NAMES[PART_COUNT];

typedef struct {
    Core *core;
    SiteConfig *config;
    SqlPool *database;
    atomic_bool stopping;
    int stop_fd; /* readable once it is stopping */

    _Atomic gint64 loading, awaiting_problems, broadcasts_pending, broadcasts_dropped;
    GMutex lock; /* for troubles */
    char *troubles[PART_COUNT];
} Site;

Site *site_new(Core *core, GError **error);
void site_stop(Site *site);
void site_free(Site *site);

/* Says why a part is held up, or with NULL that it works. Only a change is logged. */
void site_set_trouble(Site *site, BridgePart part, const GError *trouble);
char *site_trouble(Site *site, BridgePart part);

/* From another thread: runs `ask` on the core's and waits. It fails if the store could not serve a read. */
bool site_ask(Site *site, void (*ask)(Core *core, void *data), void *data, GError **error);

/* From another thread: starts a change for each item, all for one commit, and waits for them.
 * Returns each item's GError, or NULL in its place. */
typedef void (*SiteChange)(Core *core, void *item, CoreDone done, void *done_data);
GPtrArray *site_change(Site *site, SiteChange change, GPtrArray *items);

/* When to try again what has failed: the pauses double, up to a few seconds. Starts zeroed. */
typedef struct {
    gint64 pause; /* in microseconds */
    gint64 until; /* monotonic, in microseconds; 0 while nothing waits */
} Backoff;

void backoff_begin(Backoff *backoff);
bool backoff_take_if_due(Backoff *backoff);
void backoff_reset(Backoff *backoff);

/* The queue's next item, or NULL at the monotonic time `until`; 0 is never. */
void *queue_pop_until(GAsyncQueue *queue, gint64 until);
