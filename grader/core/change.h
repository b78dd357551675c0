/* Changes, and their group commit. A Change is the first member of a larger, allocated structure, which is freed once
 * it has been answered. */
#pragma once

#include "grader/core/internal.h"

typedef struct Change Change;
struct Change {
    void (*apply)(Core *core, Change *change);  /* in the transaction; sets run_id, or error to refuse */
    void (*settle)(Core *core, Change *change); /* after it, before `done`: frees the members; may be NULL */
    CoreDone done;
    void *data;
    gint64 run_id;
    GError *error;
    bool stored; /* the transaction was committed */

    /* Another change of its transaction met a damaged page. Undoes what `apply` did in memory, and says whether it may
     * be applied again, by itself. If this is NULL, it may not, and fails with the other. */
    bool (*rewind)(Core *core, Change *change);
};

/* The `rewind` of a change whose `apply` can simply be called twice. */
bool change_needs_no_rewinding(Core *core, Change *change);

typedef struct Committer Committer;

Committer *committer_new(void);
void committer_free(Committer *committer);

void change_park(Core *core, Change *change);

/* Answers without a commit. `done` may be NULL. */
void change_refuse(CoreDone done, void *data, const GError *error);

/* In a transaction: the run's row in `unfinished` has changed, so the scheduler must read it after the commit. */
void change_touch_run(Core *core, gint64 run_id, bool final);

/* How many runs the transaction in hand has queued so far. */
gint64 changes_runs_queued(Core *core);

/* Whether changes are parked, and commits are not held. */
bool changes_are_due(Core *core);

/* Blocks while commits are held. False, at once, if no change is parked. */
bool changes_await_release(Core *core);

void changes_commit(Core *core);
void changes_sync_ledger(Core *core, gint64 now);

/* Why a write to the store is failing, or else what damage was met in it; or NULL. */
const GError *changes_fault(Core *core);
