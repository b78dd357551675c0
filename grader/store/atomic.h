/* Replacing a file so that a reader, or a crash, finds the old one or the new one and never a part:
 * write under a dot-name in the same folder, sync, rename, sync the folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool atomic_write(const char *path, const void *data, size_t size, int mode, GError **error);

/* The two halves of atomic_write. atomic_stage returns the synced dot-file's path. atomic_publish also takes a
 * folder whose content is synced. */
char *atomic_stage(const char *path, const void *data, size_t size, int mode, GError **error);
bool atomic_publish(const char *staged, const char *path, GError **error);
void atomic_discard(const char *staged);

/* Syncs one file or folder; and a folder with everything in it. */
bool atomic_sync(const char *path, GError **error);
bool atomic_sync_tree(const char *folder, GError **error);

/* Makes a folder and its missing parents, durably. */
bool atomic_make_folder(const char *path, int mode, GError **error);
