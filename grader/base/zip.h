/* Zip files in memory, with their members' names in UTF-8 whatever the locale. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Zip Zip;

void zip_free(Zip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, zip_free)

/* Reading. Whatever is not a sound zip is ERROR_INVALID. */
Zip *zip_open(GBytes *content, GError **error);

/* Moves to the next regular file and gives its name, with slashes for backslashes, until the next call.
 * NULL is the end, or else an error. */
const char *zip_next(Zip *zip, GError **error);

/* That file's content, or ERROR_TOO_BIG as soon as it passes `limit` bytes. */
GBytes *zip_read(Zip *zip, gint64 limit, GError **error);

/* Writing. zip_finish gives NULL if any step failed. */
Zip *zip_create(void);
void zip_add(Zip *zip, const char *name, const void *data, size_t size);
GBytes *zip_finish(Zip *zip);

/* Takes the bytes written so far, so that a large zip need not be held whole. zip_finish then gives only the rest. */
GBytes *zip_take(Zip *zip);
