/* Grading many jobs at once: up to settings->runners Judges, each on a thread, started as work needs them.
 *
 * One thread owns the pool and makes every call. Outcomes come back to it, in the order in which they finish, from
 * within pool_add and pool_finish. At most two jobs a slot are held, so a stream of any length takes bounded memory.
 * Runners that have no job are lent to those that have, to run their cases side by side; see lookahead.h. */
#pragma once

#include "runner/judge/judge.h"

typedef struct Pool Pool;

/* `tag` is what pool_add was given. The outcome is cleared on return; take a reference to keep a piece of it.
 * It may add jobs. */
typedef void (*PoolDone)(void *tag, const Outcome *outcome, void *data);

/* Fails as judge_new does. `settings` and `languages` must outlive the pool. */
Pool *pool_new(const Settings *settings, const Languages *languages, PoolDone done, void *data, GError **error);

/* Drops the jobs that have not been reported, and ends those that are running. */
void pool_free(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_free)

/* Copies the job, all but its `progress`. Blocks while the pool is full. */
void pool_add(Pool *pool, const Job *job, void *tag);

/* Returns when every job has been reported. More may be added afterwards. */
void pool_finish(Pool *pool);
