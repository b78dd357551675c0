/* Views: files that are derived from many runs, such as scores.csv.
 *
 * A view is made on another thread, from a read-only connection, and is kept until the ledger moves. Whoever asks gets
 * one that shows at least all that was committed when they asked; those who ask while one is being made share the
 * next. A reader calls core_view, and if that has nothing yet, calls it again from a watch_view. */
#pragma once

#include "grader/core/watch.h"
#include "grader/store/db.h"

typedef struct {
    gint64 revision; /* a view is kept until this changes */
    gint64 runs;     /* about how much work it is */
} ViewState;

typedef struct {
    const char *name;

    /* Any thread. `argument` tells apart the views of one kind. A failure to read `db` is noticed by the caller. */
    GBytes *(*make)(Db *db, const char *argument);

    /* A view of what the core has in memory has these instead. The first two are for the core's thread: `capture` takes
     * what `derive` needs, and is quick. Without `measure`, it is kept until the ledger moves. */
    ViewState (*measure)(Core *core, const char *argument);
    void *(*capture)(Core *core, const char *argument);
    GBytes *(*derive)(Db *db, const void *captured);
    void (*release)(void *captured);
} ViewKind;

/* NULL without an error: it is not made yet. */
GBytes *core_view(Core *core, const ViewKind *kind, const char *argument, GError **error);
Watch *watch_view(Core *core, const ViewKind *kind, const char *argument, WatchCheck check, void *data);

/* Whether the last one made still shows everything. */
bool core_view_is_current(Core *core, const ViewKind *kind, const char *argument);

/* Never waits, so in a large store it is the size of the last one made, or 0. */
gint64 core_view_size(Core *core, const ViewKind *kind, const char *argument);

/* The kinds. scores.csv has no argument: give "". */
extern const ViewKind SCORES_VIEW;

/* For core.c */
typedef struct ViewCache ViewCache;
ViewCache *views_new(void);
void views_free(ViewCache *cache);
