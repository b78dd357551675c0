/* The runner protocol, which is the same over every transport: registering, waiting for work, claiming, and ending a
 * claim. Runners and claims live only in memory.
 *
 * A run has requirements: its language, its validator's language, and features, which are words for what not every
 * runner can do. It goes only to a runner that has them all (requirements.h).
 *
 * A Runner or Claim pointer is good until the core's next turn; keep the name or the attempt_id instead. A claim that
 * was lost or finished is not found any more, which is what fences a late result. */
#pragma once

#include "grader/base/json.h"
#include "grader/core/caller.h"
#include "grader/core/watch.h"

typedef enum {
    LEVEL_HIGH,
    LEVEL_NORMAL,
    LEVEL_LOW,
    LEVEL_EPHEMERAL,
    LEVEL_COUNT,
} Level;

extern const char *const LEVEL_NAMES[LEVEL_COUNT];

/* Runners */

typedef struct {
    char *name;
    const char *principal; /* the caller's name that registered it; interned */
    GStrv languages;       /* NULL for any */
    GStrv features;        /* those that it has announced; NULL for none */
    bool omegaup;          /* one of omegaUp's own, which would misjudge gradefs's additions */
    bool embedded;
    bool transient;   /* forgotten after three minutes without a claim, a wait or a sign */
    gint64 last_seen; /* monotonic, in microseconds */
    GQueue claims;
} Runner;

/* Finds or registers a runner, and notes that it was seen. ERROR_DENIED for an embedded runner's name, and, but for an
 * admin, for another principal's. */
Runner *core_runner_add(Core *core, const Caller *caller, const char *name, GError **error);

/* Registers one of the grader's own, which nobody can then change, remove or claim for. */
Runner *core_runner_embed(Core *core, const char *name, const char *languages, const char *features);

Runner *core_runner(Core *core, const char *name);
GPtrArray *core_runners(Core *core); /* by name */
bool runner_belongs_to(const Runner *runner, const Caller *caller);
bool runner_check_not_embedded(const Runner *runner, GError **error);
bool core_runner_remove(Core *core, Runner *runner, GError **error);

/* Words apart by white space or commas. No words mean any language, and no feature. */
bool core_runner_set_languages(Core *core, Runner *runner, const char *ids, GError **error);
bool core_runner_set_features(Core *core, Runner *runner, const char *words, GError **error);
void core_runner_set_omegaup(Core *core, Runner *runner, bool omegaup);

/* The queue */

/* A waiting run, named "ID.ATTEMPT". */
typedef struct {
    gint64 run_id, attempt, position;
    Level level;
} QueueEntry;

char *core_entry_name(Core *core, const QueueEntry *entry);
bool core_entry(Core *core, const char *name, QueueEntry *entry);
bool core_entry_after(Core *core, Level level, gint64 position, QueueEntry *entry);

/* The first entry that `runner` can grade, has not declined, and nobody was just offered. NULL stands for a runner with
 * every language and no announced feature. core_offer also keeps the entry from others for a while. */
bool core_peek(Core *core, const Runner *runner, QueueEntry *entry);
bool core_offer(Core *core, const Runner *runner, QueueEntry *entry);

/* Checked when there may be work, the longest waiting first, and when a runner has been removed. While it lasts it
 * counts as one of the waits of `runner`, which may be NULL. */
Watch *watch_work(Core *core, const Runner *runner, WatchCheck check, void *data);
int core_runner_waits(Core *core, const Runner *runner);

/* Claims */

typedef struct {
    gint64 attempt_id; /* 63 random bits */
    gint64 run_id, attempt;
    Level level; /* that it waited at */
    char *name;  /* "ID.ATTEMPT" */
    Runner *runner;
    gint64 started_at;     /* wall clock, in microseconds */
    gint64 deadline;       /* monotonic, in microseconds */
    json_t *skipped;       /* names of the parts that it started with */
    GHashTable *artifacts; /* name to GBytes, to be stored with the result */
    char *refusal;         /* why its last result or part was refused */
    char *lost;            /* why it is about to end */
    bool locked;           /* someone holds the lock on its lease */
    bool blameless;        /* the grader could not store its result, so losing it costs no attempt */
} Claim;

/* For a runner that chooses for itself. It may take a language that it has not listed, but no feature.
 * Every claim has its source checked against the stored hash. If that fails, the run ends as JE. */
Claim *core_claim(Core *core, Runner *runner, const QueueEntry *entry, GError **error);
Claim *core_claim_next(Core *core, Runner *runner); /* NULL if there is no work */

/* For a runner that is handed its work: a wait that ends in a claim and its checked source. The caller owns the
 * structure, and fills in the members before `core`. */
typedef struct {
    /* Called once, perhaps from poll_start, with either `error` or the other two. All are borrowed. */
    void (*end)(Claim *claim, GBytes *source, const GError *error, void *data);
    bool (*has_left)(void *data); /* optional: asked just before a run is claimed */
    void *data;
    bool never_waits; /* it is refused if no run is there for it */

    Core *core;
    Runner *asker;             /* a copy, since polls under one name may come from machines that differ */
    Watch *watch;              /* while it has no claim */
    struct SourceCheck *check; /* while its claim's source is being read */
} WorkPoll;

void poll_start(Core *core, Runner *runner, WorkPoll *poll);
void poll_cancel(WorkPoll *poll); /* harmless for one that has ended, or is all zeros */

Claim *core_claim_by_id(Core *core, gint64 attempt_id);
Claim *core_claim_of_run(Core *core, gint64 run_id);

/* job.json: the run's, with `attempt` and `attempt_id`. */
json_t *claim_job(Core *core, const Claim *claim);

/* The run's checkpoints so far, by case name; borrowed, and NULL if there is none. */
json_t *claim_parts(Core *core, const Claim *claim);

/* Signs of life. claim_attach takes logs.txt or files.zip. claim_checkpoint reads its part at once, so it is only for
 * the grader's own runners. claim_checkpoints takes anyone's: one part or, without a case name, an object of them by
 * name. Large ones are read on another thread, and the attempt does not end meanwhile. */
void claim_renew(Core *core, Claim *claim);
bool claim_checkpoint(Core *core, Claim *claim, const char *case_name, GBytes *part, GError **error);
void claim_checkpoints(Core *core, Claim *claim, const char *case_name, GBytes *text, CoreDone done, void *data);
bool claim_attach(Core *core, Claim *claim, const char *name, GBytes *data, GError **error);

/* The commit. A result that fails its check (ERROR_INVALID) or cannot be stored leaves the claim as it is. */
void claim_finish(Core *core, Claim *claim, GBytes *details, CoreDone done, void *data);

/* Back to its place in the queue, at no cost. This runner is not offered the run again. With `hasten`, a run of normal
 * priority goes to high instead; a lower one never does. */
void claim_decline(Core *core, Claim *claim, bool hasten, CoreDone done, void *data);

/* The runner is gone, which costs an attempt. Harmless after claim_finish, and for an id that is not in flight. */
void claim_lose(Core *core, gint64 attempt_id, const char *reason);
