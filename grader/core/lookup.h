/* Reading runs, names, results, problems and the ledger. All that is returned is the caller's.
 * An ephemeral run is read like any other; its id is negative here, and "e" with its token to users. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/core.h"
#include "grader/problem/problem.h"
#include "grader/store/records.h"

Run *core_run(Core *core, gint64 id);
Run *core_run_to_judge(Core *core, gint64 id); /* on the terms of its present attempt, which may be a staging's */
gint64 core_run_by_label(Core *core, const char *label); /* 0 if there is none */
gint64 core_run_by_guid(Core *core, const char *guid);   /* the newest; 0 if there is none */
char *run_label(const Run *run);
gint64 run_number_parse(const char *label); /* 0 unless it is a durable run's id, as users write it */
json_t *run_job(const Run *run);            /* job.json */
GBytes *core_source(Core *core, gint64 id);

/* Up to `limit` ids of `owner` (NULL for anyone) above `after`; start from G_MININT64. */
GArray *core_list_runs(Core *core, const char *owner, gint64 after, int limit);

bool core_is_final(Core *core, gint64 id);

/* "waiting", "running", "final" or "ignored"; after "waiting" it says why, if no runner can take the run. */
char *core_run_state(Core *core, gint64 id);

/* A serial of 0 is the one in force (in_force.h): the newest, which during a rejudge is still the old one, with the
 * jury's rulings. core_details gives what was judged, without them. */
Result *core_result(Core *core, gint64 id, gint64 serial);
GBytes *core_details(Core *core, const Result *result);
GBytes *core_artifact(Core *core, const Result *result, const char *name);
gint64 core_artifact_size(Core *core, const Result *result, const char *name);

typedef struct {
    gint64 run_id;   /* 0 for none */
    char *refusal;   /* of the last drop, if it was refused */
    bool dropping;   /* a drop is open */
    bool is_package; /* a package has been installed under the name since its run was submitted */
} NameState;

void name_state_clear(NameState *state);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameState, name_state_clear)

NameState core_name(Core *core, const char *owner, const char *name);
bool core_is_dropping(Core *core, const char *owner, const char *name);

/* Up to `limit` strings above `after`, in order. */
GPtrArray *core_list_names(Core *core, const char *owner, NameFilter filter, const char *after, int limit);
GPtrArray *core_list_owners(Core *core, const char *prefix, const char *after, int limit);

GStrv core_problems(Core *core);
char *core_problem_version(Core *core, const char *alias); /* NULL if it is not installed */
Problem *core_problem(Core *core, const char *version, GError **error);
GHashTable *core_versions_in_use(Core *core); /* the set of those of runs that are not final */

/* The ledger file holds whole lines up to this size. */
gint64 core_ledger_size(Core *core);
GBytes *core_ledger_read(Core *core, gint64 offset, size_t size, GError **error);

/* Runs with an `origin` whose newest result is not written back yet: up to `limit` ids above `after`. */
GArray *core_outbox(Core *core, gint64 after, int limit);
gint64 core_outbox_length(Core *core);
