/* A folder's files, compiled into the program by embed-folder. A table is sorted by name, and ends with an empty row.
 */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* from the folder's top */
    int mode;
    size_t size;
    const char *data;
} EmbeddedFile;
