/* The rows of staged rejudges (grader/core/stagings.h). Failures follow db.h: they show at the commit.
 *
 * A staged result lies in `history`, with its artifacts, under a serial below 0: minus its attempt. So it is read,
 * checked and expired like any other, but no listing of a run's results reaches it. */
#pragma once

#include "grader/store/records.h"

/* The kind of the sliced change that adds runs to a staging. Its argument begins with the staging's id. */
#define SLICES_OF_SELECTING "stage"

typedef struct {
    gint64 id;     /* is never used again */
    char *contest; /* in whose folder it lies; "" at the top */
    char *name;
    bool applied;
    gint64 made_at; /* microseconds since 1970 */
} Staging;

void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

gint64 store_add_staging(Db *db, const char *contest, const char *name, gint64 made_at);
void store_mark_staging_applied(Db *db, gint64 id);
void store_delete_staging(Db *db, gint64 id);

/* Each gives NULL if there is none. Start from "", and from 0. */
Staging *store_staging(Db *db, gint64 id);
Staging *store_staging_named(Db *db, const char *contest, const char *name);
Staging *store_staging_after(Db *db, const char *contest, const char *name);
Staging *store_open_staging_after(Db *db, gint64 id);
gint64 store_open_staging_count(Db *db);

/* One that holds a run of the contest, wherever it lies; or NULL. */
Staging *store_staging_with_run_of(Db *db, const char *contest);

/* The set of all runs that were selected (grader/core/slices.h). It is empty once the staging is applied. */
GBytes *store_staging_selection(Db *db, gint64 id);
void store_set_staging_selection(Db *db, gint64 id, GBytes *runs);

/* Whether a result is still to come. Nobody waits for a run that is ignored before it has its own result. */
bool store_staging_is_judging(Db *db, gint64 id);

/* Its numbers are stored. */
typedef enum {
    STAGED_DEFERRED = 0, /* until the run has the result that it waits for itself */
    STAGED_QUEUED = 1,   /* the run's row in `unfinished` is the staging's */
    STAGED_JUDGED = 2,
} StagedState;

#define SQL_IS_QUEUED_STAGED(id) "EXISTS (SELECT 1 FROM staged_runs s WHERE s.run_id = " id " AND s.state = 1)"

/* A run is in at most one staging. */
typedef struct {
    gint64 run_id, staging;
    StagedState state;
    char *version, *language, *requirements; /* that it is judged on */
    gint64 serial;                           /* of its result, or 0 */
    char *subtasks;                          /* of that result, for store_set_subtasks */
} StagedRun;

void staged_run_free(StagedRun *staged);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StagedRun, staged_run_free)

void store_put_staged_run(Db *db, const StagedRun *staged);
StagedRun *store_staged_run(Db *db, gint64 run_id); /* NULL if it is in no staging */

/* Appends up to `limit` ids above `after`, in order, to an array of gint64. A limit of -1 is none. */
void store_list_staged_runs(Db *db, gint64 staging, gint64 after, int limit, GArray *ids);
gint64 store_count_staged_runs(Db *db, gint64 staging, StagedState state);

/* Gives a run, in memory, the version and the language that it is staged with. */
void staged_run_lay_terms(const StagedRun *staged, Run *run);

/* Makes the staged result the run's newest, with the serial and the time that `result` has. */
void store_adopt_staged_result(Db *db, const StagedRun *staged, const Result *result);

/* With its result, if it still has one. */
void store_delete_staged_run(Db *db, const StagedRun *staged);

/* The last attempt that was given out for a staging and left no result, or 0. Its number must not be used again. */
gint64 store_spent_attempt(Db *db, gint64 run_id);
void store_spend_attempt(Db *db, gint64 run_id, gint64 attempt);
