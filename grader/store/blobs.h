/* Copying a stored source, result or artifact to a file, piece by piece, so that it is never whole in memory. */
#pragma once

#include "grader/store/db.h"

/* Inside one read transaction, since a rejudge moves a result to the history.
 * What is not stored is ERROR_NOT_FOUND. */
bool store_copy_source(Db *db, gint64 run_id, int fd, GError **error);
bool store_copy_details(Db *db, gint64 run_id, gint64 serial, int fd, GError **error);
bool store_copy_artifact(Db *db, gint64 run_id, gint64 serial, const char *name, int fd, GError **error);
