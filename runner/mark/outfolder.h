/* The folder of results. Each file appears whole, by rename, and one that would not change is left alone. */
#pragma once

#include "grader/base/spool.h"
#include "runner/batch/work.h"

#define OUT_WORK_FOLDER ".gradefs"

typedef struct {
    char *path;
    WorkFolder *work;    /* DIR/.gradefs, whose lock covers all of DIR */
    GHashTable *written; /* the names that this run has given */
} OutFolder;

/* Refuses a folder in which marking would replace someone else's files, or any of `inputs` (NULL-terminated). */
bool out_folder_check(const char *path, const char *const *inputs, GError **error);

/* Makes it if need be, and waits until no other command has it. */
OutFolder *out_folder_open(const char *path, const Settings *settings, GError **error);
void out_folder_free(OutFolder *out);

/* Writes the file `name`, making its parents: `size` bytes of `head`, and then all of `rest` if that is not NULL. */
bool out_folder_write(OutFolder *out, const char *name, const void *head, size_t size, Spool *rest, GError **error);
bool out_folder_write_text(OutFolder *out, const char *name, const char *text, GError **error);

/* Removes a file, or all below a folder, that this run has not written. */
bool out_folder_sweep(OutFolder *out, const char *name, GError **error);
