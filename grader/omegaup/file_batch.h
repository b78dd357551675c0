/* Replacing many files as store/atomic.h replaces one, with each step taken for all of them before the next. The disk
 * then gets their data together, and a folder is synced once. All calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct FileBatch FileBatch;

FileBatch *file_batch_new(void);

/* Removes the dot-files that were not committed. */
void file_batch_free(FileBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileBatch, file_batch_free)

/* The folder's parent must exist. */
bool file_batch_make_folder(FileBatch *batch, const char *path, int mode, GError **error);

/* Writes a dot-file, and keeps it open. Without `data`, the file is to be removed. A path may be added only once. */
bool file_batch_add(FileBatch *batch, const char *path, GBytes *data, int mode, GError **error);

/* Puts the files in place in the order of adding, and makes it all durable. After a failure, some may be in place. */
bool file_batch_commit(FileBatch *batch, GError **error);
