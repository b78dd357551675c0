/* Waiting without a thread. A watch is a function that the core calls whenever something may have changed: after the
 * commit, never from inside another call. It looks for itself, and returns true once it is satisfied, which frees it.
 */
#pragma once

#include "grader/core/core.h"

typedef struct Watch Watch;
typedef bool (*WatchCheck)(void *data);

Watch *watch_name(Core *core, const char *owner, const char *name, WatchCheck check, void *data);
Watch *watch_run(Core *core, gint64 run_id, WatchCheck check, void *data); /* claimed, requeued or final */
Watch *watch_ledger(Core *core, WatchCheck check, void *data);
void watch_cancel(Watch *watch);

/* Calls `final` for each result, once it is durable, until the same pair is given to core_unsubscribe. */
typedef void (*FinalHandler)(gint64 run_id, void *data);
void core_subscribe(Core *core, FinalHandler final, void *data);
void core_unsubscribe(Core *core, FinalHandler final, void *data);
