/* A state folder's problems/ inside a database, so that Litestream can carry it: versions, handouts and notes on them.
 * Each of those folders is packed in one transaction, and again only if it has changed. All calls block. */
#pragma once

#include "grader/store/db.h"

/* Opens or makes the database. It makes no checkpoint while it is open, which is left to Litestream. */
Db *packed_problems_open(const char *path, GError **error);

/* Adds what is new in `state`. */
bool packed_problems_update(Db *db, const char *state, GError **error);

/* Gives the new folder `state` its problems/. Nothing is synced. */
bool packed_problems_unpack(const char *path, const char *state, GError **error);
