/* Copying the write-ahead log into the database. SQLite does that inside a commit, whenever the log has grown long.
 * After a large commit it takes as long again as the commit did, so then another thread does it. */
#pragma once

#include "grader/store/db.h"

typedef struct Checkpointer Checkpointer;

/* For the thread that writes to `db`. Free it before closing `db`. */
Checkpointer *checkpointer_new(Db *db);
void checkpointer_free(Checkpointer *checkpointer);
