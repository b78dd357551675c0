/* The thread that empties the core's outbox into the site. A result leaves the outbox only after MySQL has it. */
#pragma once

#include "grader/omegaup/loader.h"

typedef struct Writer Writer;

/* Both are for the core's thread. writer_join lies between them, on another thread, after site_stop. */
Writer *writer_start(Site *site, Broadcaster *broadcaster, Loader *loader);
void writer_free(Writer *writer);

void writer_join(Writer *writer);
