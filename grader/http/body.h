/* A request's body on its way in: whole, or as the wanted parts of multipart/form-data. */
#pragma once

#include <microhttpd.h>

#include "grader/base/error.h"

typedef struct Body Body;

/* `parts` are the file names to keep, or NULL for a plain body. Large ones overflow to `folder`. */
Body *body_new(struct MHD_Connection *connection, const char *const *parts, const char *folder);
void body_free(Body *body);

bool body_add(Body *body, const char *piece, size_t size, GError **error);
bool body_finish(Body *body, GError **error);

/* After body_finish; borrowed. A `filename` of NULL is the plain body. Of parts with one name, the last counts. */
GBytes *body_get(const Body *body, const char *filename);

/* Before its first byte. */
void body_keep_in_memory(Body *body);
