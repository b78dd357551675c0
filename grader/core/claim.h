/* Runners and their claims. Both live only in memory.
 *
 * A Runner or Claim pointer is good until the core's next turn; keep the name or the attempt_id instead. A claim that
 * was lost or finished is not found any more, which is what fences a late result. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/caller.h"
#include "grader/core/core.h"

typedef enum {
    LEVEL_HIGH,
    LEVEL_NORMAL,
    LEVEL_LOW,
    LEVEL_EPHEMERAL,
    LEVEL_COUNT,
} Level;

extern const char *const LEVEL_NAMES[LEVEL_COUNT];

typedef struct {
    char *name;
    const char *principal; /* the caller's name that registered it; interned */
    GStrv languages;       /* NULL for any */
    bool omegaup;          /* one of omegaUp's own, which would misjudge gradefs's additions */
    bool embedded;
    bool transient; /* forgotten after three minutes without a claim, a wait or a sign */
    gint64 last_seen;
    unsigned waiting; /* polls that are parked now; the door counts them */
    GQueue claims;
} Runner;

/* Finds or registers a runner, and notes that it was seen. Another principal's is ERROR_DENIED, but for an admin. */
Runner *core_runner_add(Core *core, const Caller *caller, const char *name, GError **error);
Runner *core_runner(Core *core, const char *name);
bool runner_belongs_to(const Runner *runner, const Caller *caller);
bool core_runner_remove(Core *core, Runner *runner, GError **error);
GPtrArray *core_runners(Core *core); /* by name */

/* Ids apart by white space or commas; none at all means any language. */
void core_runner_set_languages(Core *core, Runner *runner, const char *ids);

/* A waiting run, named "ID.ATTEMPT". */
typedef struct {
    gint64 run_id, attempt, position;
    Level level;
} Entry;

char *core_entry_name(Core *core, const Entry *entry);
bool core_entry(Core *core, const char *name, Entry *entry);
bool core_entry_after(Core *core, Level level, gint64 position, Entry *entry);

/* The first entry that `runner` (NULL for anyone) can grade, has not given back, and nobody was just offered.
 * core_offer also keeps it from others for a while. */
bool core_peek(Core *core, const Runner *runner, Entry *entry);
bool core_offer(Core *core, const Runner *runner, Entry *entry);

typedef struct {
    gint64 attempt_id; /* 63 random bits */
    gint64 run_id, attempt;
    char *name; /* "ID.ATTEMPT" */
    Runner *runner;
    gint64 started_at, deadline;
    json_t *skipped;       /* names of the parts that it started with */
    GHashTable *artifacts; /* name to GBytes, to be stored with the result */
    char *refusal;         /* why its last result or part was refused */
    char *lost;            /* why it is about to end */
    bool locked;           /* someone holds the lock on its lease */
    bool blameless;        /* the grader could not store its result, so losing it costs no attempt */
} Claim;

Claim *core_claim(Core *core, Runner *runner, const Entry *entry);
Claim *core_claim_next(Core *core, Runner *runner); /* NULL if there is no work */
Claim *core_claim_by_id(Core *core, gint64 attempt_id);
Claim *core_claim_of_run(Core *core, gint64 run_id);

/* job.json: the run's, with `attempt` and `attempt_id`. */
json_t *claim_job(Core *core, const Claim *claim);

/* The run's checkpoints so far, by case name; borrowed, and NULL if there is none. */
json_t *claim_parts(Core *core, const Claim *claim);

/* The cap on JSON values in a result, or in parts. */
bool core_check_results(Core *core, GBytes *text, const char *what, GError **error);

/* Signs of life. claim_attach takes logs.txt or files.zip. */
void claim_renew(Core *core, Claim *claim);
bool claim_checkpoint(Core *core, Claim *claim, const char *case_name, GBytes *part, GError **error);
bool claim_attach(Core *core, Claim *claim, const char *name, GBytes *data, GError **error);

/* The commit. A result that fails its check (ERROR_INVALID) or cannot be stored leaves the claim as it is. */
void claim_finish(Core *core, Claim *claim, GBytes *details, CoreDone done, void *data);

/* Back to the queue at no cost. With `declined`, this runner is not offered the run again. */
void claim_give_back(Core *core, Claim *claim, bool declined, CoreDone done, void *data);

/* The runner is gone, which costs an attempt. Harmless after claim_finish, and for an id that is not in flight. */
void claim_lose(Core *core, gint64 attempt_id, const char *reason);
