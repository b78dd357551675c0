/* What every file of grader/core/ may use, and nobody else: the settings and the store. Each other part keeps its
 * state to itself, behind its own header. */
#pragma once

#include "grader/core/core.h"
#include "grader/store/checkpointer.h"
#include "grader/store/ledger.h"
#include "grader/store/records.h"

struct Core {
    const Settings *settings;
    GHashTable *extensions;
    const Clock *clock;
    char *tmp_folder;

    int lock;
    Db *db, *ephemeral_db;
    Checkpointer *checkpointer;
    Ledger *ledger;
    GError *damage; /* the first that a read or a change has met since the start, or NULL */
    gint64 epoch;   /* how often a grader has started on this state */

    /* The parts, from the lowest up. A part calls only those before it. */
    struct CoreLoop *loop;
    struct WatchTable *watches;
    struct ViewCache *views;
    struct EphemeralCache *ephemerals;
    struct ProblemCache *problems;
    struct NameTable *names;
    struct ContestTable *contests;
    struct Scheduler *scheduler;
    struct RunnerTable *runners;
    struct Committer *committer;
    struct BlobWriter *blob_writer;
    struct Slicer *slicer;
    struct AttemptTable *attempts;
    struct DropTable *drops;
    struct ArtifactExpiry *expiry;
    struct StatusBoard *status;
};

/* Ephemeral runs have negative ids, and a database of their own in memory. */
Db *db_of(Core *core, gint64 run_id);

/* Keeps `error`, which may be NULL, for the status if it tells of damage to the database. */
void note_damage(Core *core, const GError *error);

/* Whether the disk can take `wanted` more bytes, and still finish the runs that it has. */
bool disk_has_room(Core *core, gint64 wanted, GError **error);
