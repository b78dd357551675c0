/* The ledger: lines chained by hash, kept twice.
 *
 * A line is made inside a transaction and stored there as its exact bytes. After the commit it is appended to
 * ledger.jsonl, so the file is always a prefix of the table. The file is synced now and then, and the database notes
 * how far: a mismatch past that point is what a power cut may leave, and one before it is damage. */
#pragma once

#include "grader/base/json.h"
#include "grader/store/db.h"

typedef struct Ledger Ledger;

/* Checks the file against the table, and appends what it lacks. An unsynced tail that does not match is saved aside.
 * ERROR_DAMAGED if a synced line differs, or if the file proves that the database has lost commits. */
Ledger *ledger_open(Db *db, const char *state, GError **error);
void ledger_close(Ledger *ledger);

/* Lines are stamped by the system's wall clock, unless this gives another. */
void ledger_set_clock(Ledger *ledger, gint64 (*wall)(void));

/* Adds a line to the open transaction, and takes `fields`, which may be NULL. A run_id of 0 is none. */
void ledger_add(Ledger *ledger, const char *event, gint64 run_id, const char *owner, const char *name, json_t *fields);

/* Call one of these after each transaction. ledger_append may be called again after a failure. */
bool ledger_append(Ledger *ledger, GError **error);
void ledger_roll_back(Ledger *ledger);

/* Syncs the file and notes that, in a transaction of its own. */
bool ledger_needs_sync(const Ledger *ledger);
bool ledger_sync(Ledger *ledger, GError **error);

/* ERROR_DAMAGED if the file has a line that is newer than all of the table's. Beside a running grader, measure
 * `file_size` before the database's transaction begins. A failure of the database is left for db_check. */
bool ledger_check_nothing_lost(Db *db, const char *state, gint64 file_size, GError **error);

/* Visits the lines of a ledger's file that start between two offsets, and passes over what is no such line. */
typedef void (*LedgerVisit)(const json_t *line, void *data);
bool ledger_each_line(const char *path, gint64 from, gint64 to, LedgerVisit visit, void *data, GError **error);

/* The last line that the file is known to hold on disk. */
gint64 ledger_synced(Db *db);

/* The table's last line, and the size of the file's whole lines. */
gint64 ledger_seq(const Ledger *ledger);
gint64 ledger_size(const Ledger *ledger);
GBytes *ledger_read(Ledger *ledger, gint64 offset, size_t size, GError **error);
