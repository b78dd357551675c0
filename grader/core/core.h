/* The run state machine. docs/architecture.md has its table of states, and the order of this folder's files.
 *
 * One thread owns the core: the one that runs GLib's default main context. Every function under grader/core/ is for
 * that thread, unless it says otherwise; other threads go through core_post.
 *
 * A read is answered at once and sees only what is durable. A change is parked. Once per turn of the loop the core
 * applies all parked changes in one transaction, commits, appends the ledger, brings its in-memory queue in line with
 * the database, and only then calls each change's CoreDone and wakes the watches. If the commit fails, nothing has
 * happened and each change gets the error. Claims and checkpoints alone live only in memory: losing them repeats work.
 *
 * Nothing on this thread may take long. Parsing and hashing go to core_offload, long reads to a view (views.h), and
 * long changes are made in slices (slices.h).
 *
 *   submit.h   drops, submissions, rejudges, problems      claim.h    runners, waiting for work, and claims
 *   lookup.h   reading runs, names and results             watch.h    waiting without a thread
 *   status.h   status and metrics */
#pragma once

#include "grader/base/error.h"
#include "grader/base/settings.h"

typedef struct Core Core;

/* Called exactly once for a change. A refusal that needs no commit may come before the call that asked returns. */
typedef void (*CoreDone)(gint64 run_id, const GError *error, void *data);

/* Both in microseconds. Deadlines go by `monotonic`, and all that is recorded by `wall`. */
typedef struct {
    gint64 (*monotonic)(void);
    gint64 (*wall)(void);
} Clock;

extern const Clock SYSTEM_CLOCK;

/* Locks and opens settings->state. `extensions` maps extensions and language ids to language ids. The settings and
 * the clock must outlive the core. */
Core *core_open(const Settings *settings, GHashTable *extensions, const Clock *clock, GError **error);

/* From now on a lost claim costs no attempt, since it is the doors that are closing. */
void core_begin_stop(Core *core);

/* Close the doors first. Open claims are given back. */
void core_close(Core *core);

/* Any thread. */
const Settings *core_settings(const Core *core);
const char *core_tmp_folder(const Core *core);
gint64 core_now(const Core *core); /* monotonic */
gint64 core_wall_time(const Core *core);
void core_post(Core *core, void (*task)(void *data), void *data);

/* Any thread. Patient tasks keep their order, but a turn takes only a few, so a crowd of them holds up no commit. */
void core_post_patient(Core *core, void (*task)(void *data), void *data);

/* For one other thread, and only for a moment. From the return of the first to the second, the core writes nothing to
 * its database. It goes on answering reads, and changes stay parked. */
void core_hold_commits(Core *core);
void core_release_commits(Core *core);

/* Calls `work` on another thread, in the order of asking, and then `then` on the core's. */
void core_offload(Core *core, void (*work)(void *data), void (*then)(void *data), void *data);

/* The same for work whose cost goes with `size` bytes. If they are few, both are called before this returns. */
void core_offload_if_large(Core *core, gint64 size, void (*work)(void *data), void (*then)(void *data), void *data);

/* One turn: posted tasks, deadlines that have passed, the commit, the answers. The main loop calls it as needed. */
void core_step(Core *core);

/* Turns until nothing is parked for a commit or is with another thread, for a door that is closing. */
void core_drain(Core *core);

/* A read that the database could not serve finds nothing. Ask this before saying that something does not exist. */
bool core_check(Core *core, GError **error);
