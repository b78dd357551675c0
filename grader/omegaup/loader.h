/* The thread that brings runs from MySQL into the core. All that it keeps is ids to look at, and looking at an id is
 * always harmless (load.h), so a crash loses nothing that a sweep of the table does not find again. */
#pragma once

#include "grader/omegaup/broadcaster.h"

typedef struct Loader Loader;

/* It begins with a sweep for every row that is not ready. */
Loader *loader_new(Site *site, Broadcaster *broadcaster);
void loader_start(Loader *loader);

/* After site_stop, and not on the core's thread, which must go on turning. */
void loader_join(Loader *loader);
void loader_free(Loader *loader);

/* Any thread. A run that /run/new/ has marked; a sweep for rows marked new; a run that has left the outbox. */
void loader_add(Loader *loader, gint64 id);
void loader_sweep(Loader *loader);
void loader_release(Loader *loader, gint64 id);
