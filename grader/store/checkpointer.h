/* Copying the write-ahead log into the database. SQLite does that inside a commit, whenever the log has grown long.
 * That must stay short. So another thread copies a long log, and a commit copies only what came meanwhile. */
#pragma once

#include "grader/store/db.h"

typedef struct Checkpointer Checkpointer;

/* For the thread that writes to `db`. Free it before closing `db`. */
Checkpointer *checkpointer_new(Db *db);
void checkpointer_free(Checkpointer *checkpointer);
