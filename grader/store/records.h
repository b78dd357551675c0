/* The rows of the store, as the core reads and writes them. Failures follow db.h: they show at the commit. */
#pragma once

#include "grader/store/db.h"

/* What was submitted. Only a rejudge changes it. */
typedef struct {
    gint64 id;
    char *owner, *name, *problem, *version, *language;
    char *max_score; /* "n/d" */
    char *score_mode;
    char *fingerprint;    /* SHA-256 of the bytes that were dropped */
    char *user, *contest; /* optional, like the next two */
    char *guid;           /* omegaUp's name for the source, or an ephemeral run's token */
    char *origin;         /* the bridge's own note on a run that it must write back */
    gint64 submitted_at, source_size;
    gint64 file_count; /* of a project, whose source is a zip of its files (projects.h); 0 for a single source */

    /* Never stored: the id of the staged rejudge whose terms it has been given (stagings.h), or 0 */
    gint64 staging;
} Run;

void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* After a loss (audit/recover.h): the id up to which none is given out again, and how many ids have no run. */
#define COUNTER_LAST_LOST_RUN "last_lost_run"
#define COUNTER_LOST_RUNS "lost_runs"
/* And a number above that of any attempt that was lost. */
#define COUNTER_LAST_LOST_ATTEMPT "last_lost_attempt"

/* How often a grader has started on this state, and more after a loss. */
#define COUNTER_EPOCH "epoch"
/* A random number that tells this state, and its copies, from all others. Only a state with a replica has it. */
#define COUNTER_GRADER "grader"

/* An id of 0 takes the next one. */
gint64 store_add_run(Db *db, const Run *run, const HashedBytes *source);
void store_update_terms(Db *db, const Run *run);
void store_delete_run(Db *db, gint64 id);
Run *store_run(Db *db, gint64 id);
GBytes *store_source(Db *db, gint64 id);
GBytes *store_sound_source(Db *db, gint64 id); /* NULL unless it matches its stored hash */
gint64 store_source_size(Db *db, gint64 id);
gint64 store_run_by_guid(Db *db, const char *guid);
gint64 store_last_run(Db *db);
gint64 store_run_count(Db *db);

/* Append ids to an array of gint64, in ascending order. An owner of NULL is anyone. */
void store_list_runs(Db *db, const char *owner, gint64 after, int limit, GArray *ids);
void store_runs_of_problem(Db *db, const char *problem, GArray *ids);
bool store_problem_has_runs(Db *db, const char *problem);
bool store_has_contest_label(Db *db, const char *label); /* on any run */

/* A run that is not final. Its attempt is attempt_base plus the number of times the daemon has started, so a
 * restart passes every attempt that may have been claimed, without a write per run. */
typedef struct {
    gint64 run_id, position, attempt_base, queued_at;
    int level, attempts_left;
    const char *requirements; /* interned; grader/core/requirements.h has their form */

    /* Read from other tables, and never written */
    bool staged;       /* the attempt is for a staged rejudge, and to all but runners the run is final */
    bool ignored;      /* by the jury, so it stays out of the queue unless it is staged */
    const char *party; /* "CONTEST/TEAM", interned; NULL outside contests */
} Unfinished;

void store_put_unfinished(Db *db, const Unfinished *row);
void store_delete_unfinished(Db *db, gint64 run_id);
bool store_unfinished(Db *db, gint64 run_id, Unfinished *row);
bool store_is_final(Db *db, gint64 run_id);
void store_each_unfinished(Db *db, void (*visit)(const Unfinished *row, void *data), void *data);
void store_versions_in_use(Db *db, GHashTable *versions);

/* A final result. A run's results count from 1; all but the newest are its history. A staged one has a
 * serial below 0 (stagings.h). */
typedef struct {
    gint64 run_id, serial, attempt, finished_at, details_size;
    char *version, *verdict;
    char *score, *points; /* "n/d" */
    char *line;           /* as in verdicts/, without the newline */

    /* Only of a result in force (grader/core/in_force.h) */
    bool overridden, ignored;
    char *rulings; /* a JSON object to lay over the details, or NULL */
} Result;

void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

void store_add_result(Db *db, const Result *result, const HashedBytes *details);
/* A serial of 0 is the newest. */
Result *store_result(Db *db, gint64 run_id, gint64 serial);
GBytes *store_details(Db *db, const Result *result);

/* A result's other files: logs.txt, files.zip. The size of a missing one is -1. */
void store_add_artifact(Db *db, const Result *result, const char *name, const HashedBytes *data);
GBytes *store_artifact(Db *db, const Result *result, const char *name);
gint64 store_artifact_size(Db *db, const Result *result, const char *name);
bool store_has_artifacts_before(Db *db, gint64 time);
/* Deletes the oldest, until it has deleted `count` of them or at least `size` bytes. */
void store_expire_artifacts(Db *db, gint64 before, int count, gint64 size);

/* Pointing a name at a run clears its refusal. A run_id of 0 is no run; a refusal of NULL is none. */
void store_point_name(Db *db, const char *owner, const char *name, gint64 run_id);
void store_set_refusal(Db *db, const char *owner, const char *name, const char *refusal);
void store_delete_name(Db *db, const char *owner, const char *name);
bool store_name(Db *db, const char *owner, const char *name, gint64 *run_id, char **refusal);

/* Whether a package was installed under one of the staff's names since that name was last given a run. */
void store_set_package_name(Db *db, const char *name, bool is_package);
bool store_is_package_name(Db *db, const char *name);

typedef enum {
    NAMES_ALL,
    NAMES_WITH_RESULT,
    NAMES_REFUSED,
} NameFilter;

/* Append strings in ascending order. Owners are those that go on from `prefix` with no further slash, and are
 * given without it. */
void store_list_names(Db *db, const char *owner, NameFilter filter, const char *after, int limit, GPtrArray *names);
void store_list_owners(Db *db, const char *prefix, const char *after, int limit, GPtrArray *owners);

/* Visits each name's newest run that is judged or overridden, and not ignored, by owner and name. The run lives only
 * during the call. The visitor takes the judged result, which may be NULL. */
void store_each_score(Db *db, void (*visit)(const Run *run, Result *result, void *data), void *data);

/* `from_folder` is the version that the problems folder last gave; NULL leaves it as it is. */
void store_set_problem(Db *db, const char *alias, const char *version, const char *from_folder);
char *store_problem_version(Db *db, const char *alias);
char *store_problem_from_folder(Db *db, const char *alias);
GStrv store_problems(Db *db); /* but for those of contests */

/* Results that the bridge has still to write back: one row a run, with its newest serial. */
void store_outbox_add(Db *db, const Result *result);
void store_outbox_remove(Db *db, gint64 run_id, gint64 serial);
void store_outbox_list(Db *db, gint64 after, int limit, GArray *ids);
gint64 store_outbox_length(Db *db);

/* A change to many runs that is not finished (grader/core/slices.h). Owns its members. */
typedef struct {
    gint64 id;
    char *kind, *argument;
    gint64 next_run; /* the runs below this are done */
    GBytes *runs;
} SlicedChangeRow;

void sliced_change_row_clear(SlicedChangeRow *row);
gint64 store_add_sliced_change(Db *db, const SlicedChangeRow *row);
void store_advance_sliced_change(Db *db, gint64 id, gint64 next_run); /* a next_run of 0 deletes it */
bool store_sliced_change_after(Db *db, gint64 id, SlicedChangeRow *row);

/* Named numbers; one that was never set is 0. */
gint64 store_counter(Db *db, const char *name);
void store_set_counter(Db *db, const char *name, gint64 value);
void store_add_counter(Db *db, const char *name, gint64 amount);
