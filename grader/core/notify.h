/* The core's side of watch.h: telling watches that something may have changed. They are checked at the turn's end. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/watch.h"

typedef struct WatchTable WatchTable;

WatchTable *watches_new(void);
void watches_free(WatchTable *table);

void notify_name(Core *core, const char *owner, const char *name);
void notify_run(Core *core, gint64 run_id);
void notify_ledger(Core *core);

/* Those who wait for work are checked only while the queue has some, or once after notify_runner_left. */
void watches_set_has_work(Core *core, bool has_work);
void notify_work(Core *core);
void notify_runner_left(Core *core);

/* A ticket is a number for one piece of background work. Its watches are checked before notify_ticket returns. */
Watch *watch_ticket(Core *core, gint64 ticket, WatchCheck check, void *data);
void notify_ticket(Core *core, gint64 ticket);

/* Those who watch only a contest's clock are checked only if that has changed. */
Watch *watch_contest_topic(Core *core, const char *id, bool only_clock, WatchCheck check, void *data);
void notify_contest(Core *core, const char *id, bool clock_changed);

void notify_subscribers(Core *core, gint64 run_id);

bool watches_are_due(Core *core);
void watches_check(Core *core);
