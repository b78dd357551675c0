/* What wakes the core's thread: posted tasks, work that other threads have finished, and deadlines. */
#pragma once

#include "grader/base/units.h"
#include "grader/core/internal.h"

/* Parsing or hashing this many bytes costs the core's thread about as much as a commit. */
#define SMALL_SIZE (64 * KIB)

typedef struct CoreLoop CoreLoop;

CoreLoop *loop_new(void);
void loop_free(CoreLoop *loop);

bool loop_has_posted(Core *core);
void loop_run_posted(Core *core);

/* Blocks until a task is posted. False, at once, if no other thread has work of the core's. */
bool loop_await_posted(Core *core);

/* Asks for the deadlines to be looked at, no later than `time` on the monotonic clock. */
void core_wake_at(Core *core, gint64 time);
gint64 loop_wake_time(Core *core);
void loop_forget_wake_time(Core *core);

bool core_is_stopping(Core *core);

/* Calls `read` on another thread, with a read-only connection that sees the durable store as it is at one moment;
 * then `then` on the core's. `error` says that the store could not be read, so what `read` found is not to be used. */
void core_read(Core *core, void (*read)(Db *db, void *data), void (*then)(const GError *error, void *data), void *data);
