/* Reads that may have to wait for their content: wait/NAME, next and events. */
#pragma once

#include "fs/tree/node.h"

typedef struct {
    const TreeContext *context;
    GQueue waiting;
    GHashTable *counts; /* of waiting reads, by the caller's interned name */
} Readers;

/* Ends the place's call, at once or when its node's watch finds the content. */
void readers_read(Readers *readers, Place *place);
