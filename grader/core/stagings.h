/* Staged rejudges, or *stagings*: runs are judged again aside, and nothing changes until the jury applies the results.
 *
 * A staged run goes through the queue like any other, with the run's own row in `unfinished` and its own attempt
 * numbers. But its version and its result are kept beside those in force (store/stagings.h), and to everyone but a
 * runner it stays final. One that is still waiting for its own result is staged once it has that. An ordinary rejudge
 * takes a run out of its staging.
 *
 * Selecting, applying and discarding are sliced changes (slices.h), so each is all or nothing across a crash, and they
 * are made in the order of asking. The door decides who may do any of this. */
#pragma once

#include "grader/core/caller.h"
#include "grader/core/views.h"
#include "grader/store/stagings.h"

/* `contest` is "" for the top. A contest's stagings take only its runs. Each gives NULL if there is none. */
Staging *core_staging(Core *core, const char *contest, const char *name);
Staging *core_staging_after(Core *core, const char *contest, const char *name);

bool core_staging_is_judging(Core *core, const Staging *staging);
GArray *core_list_staged_runs(Core *core, const Staging *staging, gint64 after, int limit);
StagedRun *core_staged_run(Core *core, const Staging *staging, gint64 run_id); /* NULL unless it is in this one */

void core_staging_open(Core *core, const Caller *caller, const char *contest, const char *name, CoreDone done,
                       void *data);

/* `lines` are those of selection.h. A run that is selected again is judged again only if its problem has changed since,
 * or it ended in JE. */
void core_staging_select(Core *core, const Caller *caller, const Staging *staging, GBytes *lines, CoreDone done,
                         void *data);

/* Refused while a result is still to come. Applying it again changes nothing. */
void core_staging_apply(Core *core, const Caller *caller, const Staging *staging, CoreDone done, void *data);

/* Discards it, unless it has been applied. */
void core_staging_remove(Core *core, const Caller *caller, const Staging *staging, CoreDone done, void *data);

/* staging_views.c */

typedef enum {
    STAGING_STATE,
    STAGING_CHANGES_TEXT,
    STAGING_CHANGES_JSON,
} StagingFile;

extern const ViewKind STAGING_VIEW;
char *staging_view_argument(const Staging *staging, StagingFile file);
