/* A request's body on its way in: whole, or as the wanted parts or all the fields of multipart/form-data. */
#pragma once

#include <microhttpd.h>

#include "grader/http/server.h"

typedef struct Body Body;

/* The route says which parts to keep, if any. Large ones overflow to `folder`. */
Body *body_new(struct MHD_Connection *connection, const HttpRoute *route, const char *folder);
void body_free(Body *body);

bool body_add(Body *body, const char *piece, size_t size, GError **error);
bool body_finish(Body *body, GError **error);

/* After body_finish; borrowed. A `filename` of NULL is the plain body. Of parts with one name, the last counts. */
GBytes *body_get(const Body *body, const char *filename);

/* Before its first byte. */
void body_keep_in_memory(Body *body);

/* After body_finish: a form's fields, or NULL if it is no form. */
const GPtrArray *body_form(const Body *body);
