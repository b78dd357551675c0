/* Running Litestream. All calls block.
 *
 * It replicates nothing but SQLite databases, so a replica is three of them, each under its own name. It copies one
 * only when it is asked to, over its control socket. It is killed when the thread that started it ends. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

#define PART_OWNER "owner"       /* owner.h */
#define PART_PROBLEMS "problems" /* packed_problems.h */
#define PART_DATABASE "database" /* the state folder's own */

/* The write-ahead log's length, in pages, from which Litestream tries to start it over after each copy. */
#define LITESTREAM_LOG_PAGES 4000

typedef struct {
    const char *replica;    /* a folder or a URL */
    const char *work;       /* a private folder, for its configuration and its local files */
    const atomic_int *stop; /* ends a fetch or a start once it is not 0; may be NULL */
} LitestreamSetup;

typedef struct {
    const char *part, *path;
} ReplicatedFile;

typedef struct Litestream Litestream;

bool replica_is_url(const char *replica);
bool litestream_check_installed(GError **error);

/* Writes the newest state of one part to the new file `path`. ERROR_NOT_FOUND if the replica has no such part. */
bool litestream_fetch(const LitestreamSetup *setup, const char *part, const char *path, GError **error);

/* `files` ends with an empty row. Once `stop_fd` is readable, every later call on it fails at once. */
Litestream *litestream_start(const LitestreamSetup *setup, const ReplicatedFile *files, int stop_fd, GError **error);

/* litestream_free also kills it, and removes its local files. */
void litestream_kill(Litestream *litestream);
void litestream_free(Litestream *litestream);

/* litestream_read has it take a database's new commits into its local files. litestream_send does that too, and
 * returns once they are in the replica. `patience` is in microseconds. */
bool litestream_read(Litestream *litestream, const char *path, gint64 patience, GError **error);
bool litestream_send(Litestream *litestream, const char *path, gint64 patience, GError **error);
