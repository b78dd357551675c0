/* The core's side of drops. submit.h has the calls that doors use. */
#pragma once

#include "grader/core/internal.h"

typedef struct DropTable DropTable;

DropTable *drops_new(void);
void drops_free(DropTable *table);

/* Lets the drops go on that have no upload to wait for any more, or have waited long enough. */
void drops_release(Core *core, gint64 now);
