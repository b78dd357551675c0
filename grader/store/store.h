/* The state folder.
 *
 *   gradefs.db     SQLite (WAL, synchronous=FULL): the truth, blobs included, each with its SHA-256
 *   ledger.jsonl   a copy of the ledger table's lines, appended after each commit (ledger.h)
 *   problems/      the immutable folders of problem versions
 *   fetched/       versions that the bridge has fetched, and may evict
 *   replication/   what Litestream works with, if there is a replica; made again if it is missing
 *   tmp/           uploads and ephemeral problems; emptied at start
 *   lock           held by the daemon, whose process id it holds
 *   gradefs.log    the messages of a daemon in the background */
#pragma once

#include "grader/store/db.h"

#define STORE_DATABASE "gradefs.db"
#define STORE_LEDGER "ledger.jsonl"
#define STORE_PROBLEMS "problems"
#define STORE_FETCHED "fetched"
#define STORE_REPLICATION "replication"
#define STORE_TMP "tmp"

/* Below STORE_PROBLEMS: each package's warnings, and which version was made of it. */
#define STORE_WARNINGS ".warnings"
#define STORE_PREPARED ".prepared"

/* Makes the folder if need be, for its owner alone, and takes its lock. Returns the descriptor that holds it, or -1. */
int store_lock(const char *state, GError **error);

/* Opens the database for the lock's holder, making or migrating it. With a `state` of NULL it lives in memory. */
Db *store_open(const char *state, GError **error);

/* Opens it for reading, beside a daemon or without one. It may be in an older format, and is left so. */
Db *store_open_read_only(const char *state, GError **error);

/* Gives the new folder `state` a copy of a database, and opens that. */
Db *store_copy(Db *source, const char *state, GError **error);
