/* Keeping SQLite's write-ahead log from starting over before Litestream has read all of it.
 *
 * Litestream 0.5.10 reads the log and then makes a checkpoint, with no lock between the two. A commit in that gap, or
 * one made while it was not running, can be missing from the replica, and nothing tells. An open read transaction
 * prevents that: no checkpoint passes it. The guard is such a transaction, on connections of its own. For one thread.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct LogGuard LogGuard;

/* Empties the log, so that a Litestream that starts now copies the whole database. Hold the core's commits. */
LogGuard *log_guard_new(const char *database, GError **error);
void log_guard_free(LogGuard *guard);

/* Moves it to the log's end, with no gap. Only when Litestream has read up to where it stands. */
bool log_guard_advance(LogGuard *guard, GError **error);

/* Lets the log start over. Only when Litestream has read all of it, and commits are held until it is advanced. */
bool log_guard_lift(LogGuard *guard, GError **error);

/* The ledger's last line where it stands. */
gint64 log_guard_seq(const LogGuard *guard);

/* The log's length in pages, or -1 if that cannot be told just now. */
int log_guard_pages(LogGuard *guard);
