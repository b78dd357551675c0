/* A folder in which a version is put together, or an archive unpacked, out of sight in STORE/.staging/.
 * Its process holds a lock on it, so whoever makes the next one can remove those that a crash left. */
#pragma once

#include "grader/base/file.h"

typedef struct {
    char *path;
    Fd lock;
} Stage;

Stage *stage_new(const char *store, GError **error);

/* Removes the folder, unless it has been renamed. */
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Writes or replaces the file `name`, making its parents. */
bool stage_write(const Stage *stage, const char *name, GBytes *content, GError **error);
