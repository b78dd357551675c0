/* Files of one JSON object a line: reading any, and appending to the batch's own. */
#pragma once

#include "runner/batch/exact.h"

typedef struct {
    json_t *object;
    const char *text; /* without the white space around it */
    size_t size;
} Line;

typedef bool (*LineVisit)(const Line *line, void *data, GError **error);

/* Visits each line that is not blank, holding one at a time. Line endings and byte-order marks make no difference.
 * Every error, `visit`'s too, names the file and the line. `limit` is the setting max_request, for one line. */
bool lines_read(const char *path, gint64 limit, LineVisit visit, void *data, GError **error);

/* A book is such a file that is only appended to, under the folder's lock; a missing one is empty.
 * Both calls first drop a torn last line. An appended line is on disk when the call returns. */
bool book_read(const char *path, LineVisit visit, void *data, GError **error);
bool book_append(const char *path, const json_t *object, GError **error);
