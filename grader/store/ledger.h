/* The ledger: lines chained by hash, kept twice.
 *
 * A line is made inside a transaction and stored there as its exact bytes. After the commit it is appended to
 * ledger.jsonl, so the file is always a prefix of the table. The file is synced now and then, and the database notes
 * how far: a mismatch past that point is what a power cut may leave, and one before it is damage. */
#pragma once

#include "grader/base/json.h"
#include "grader/store/db.h"

typedef struct Ledger Ledger;

/* Checks the file against the table, and appends what it lacks. An unsynced tail that does not match is saved aside. */
Ledger *ledger_open(Db *db, const char *state, GError **error);
void ledger_close(Ledger *ledger);

/* Adds a line to the open transaction, and takes `fields`, which may be NULL. A run_id of 0 is none. */
void ledger_add(Ledger *ledger, const char *event, gint64 run_id, const char *owner, const char *name, json_t *fields);

/* Call one of these after each transaction. ledger_append may be called again after a failure. */
bool ledger_append(Ledger *ledger, GError **error);
void ledger_roll_back(Ledger *ledger);

/* Syncs the file and notes that, in a transaction of its own. */
bool ledger_needs_sync(const Ledger *ledger);
bool ledger_sync(Ledger *ledger, GError **error);

/* The last line that the file is known to hold on disk. */
gint64 ledger_synced(Db *db);

/* The table's last line, and the size of the file's whole lines. */
gint64 ledger_seq(const Ledger *ledger);
gint64 ledger_size(const Ledger *ledger);
GBytes *ledger_read(Ledger *ledger, gint64 offset, size_t size, GError **error);
