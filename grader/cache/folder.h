/* All the files below a folder: listing, syncing and copying them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    char *name; /* relative to the folder */
    struct stat info;
} FolderFile;

/* An array of FolderFile, depth first and sorted. Anything but a folder or a regular file is an error. */
GArray *folder_files(const char *folder, GError **error);

bool folder_sync(const char *folder, GError **error);

/* Into the existing folder `to`. */
bool folder_copy(const char *from, const char *to, GError **error);
