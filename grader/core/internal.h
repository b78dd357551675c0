/* What the files of grader/core/ share, and nobody else. */
#pragma once

#include "grader/core/lookup.h"
#include "grader/core/queue.h"
#include "grader/core/submit.h"
#include "grader/core/watch.h"
#include "grader/store/ledger.h"

#define RECENT_DELAYS 1024

/* How long dispatched runs had waited. */
typedef struct {
    gint64 count, sum;
    gint64 recent[RECENT_DELAYS];
} Delays;

/* What the earlier attempts of an unfinished run have left. */
typedef struct {
    gint64 run_id;
    json_t *parts;
    GHashTable *decliners; /* names of the runners that gave it back */
} Leftovers;

/* The writes that can fail. Each stays at fault until the same write works. */
typedef enum {
    FAULT_COMMIT,
    FAULT_APPEND,
    FAULT_SYNC,
    FAULT_COUNT,
} Fault;

struct Core {
    const Settings *settings;
    GHashTable *extensions;
    Clock clock;
    int lock;
    char *tmp_folder;
    Db *db, *ephemeral_db;
    Ledger *ledger;
    gint64 epoch, last_position, started_at;

    /* core.c */
    GSource *source;
    GMutex posted_lock;
    GArray *posted;
    gint64 wake_at, sync_at, sweep_at;
    bool stopping;

    /* change.c */
    GPtrArray *changes;
    GArray *touched, *finals; /* run ids, of the transaction in hand */
    GError *faults[FAULT_COUNT];

    /* watch.c */
    GHashTable *topics;
    GQueue stirred;
    GArray *subscribers;

    /* claim.c, runners.c */
    Queue queue;
    GHashTable *runners, *claims_by_id, *claims_by_run, *leftovers;
    gint64 offers_until;

    /* drop.c */
    GHashTable *open_names, *unstored_refusals;
    GQueue held_drops;
    gint64 last_drop;
    gint64 promised; /* room on disk, for the sources that are not committed yet */

    /* problems.c */
    GHashTable *problems, *uploads;

    /* ephemeral.c */
    GQueue ephemerals;
    GHashTable *ephemerals_by_run, *ephemeral_versions; /* the second counts each version's runs */
    gint64 ephemeral_size, ephemeral_pinned, last_ephemeral;

    /* scores.c */
    GBytes *scores;
    gint64 scores_seq;

    /* status.c, metrics.c */
    GPtrArray *reporters;
    gint64 retries, abandoned, finished;
    Delays delays[LEVEL_COUNT + 1]; /* the last is all levels together */
};

static inline int compare_numbers(const void *one, const void *other)
{
    gint64 a = *(const gint64 *)one, b = *(const gint64 *)other;
    return (a > b) - (a < b);
}

/* core.c: asks for the deadlines to be looked at, no later than `time` on the core's clock. */
void core_wake_at(Core *core, gint64 time);

/* change.c. A Change is the first member of a larger, allocated structure. */
typedef struct Change Change;
struct Change {
    void (*apply)(Core *core, Change *change);  /* in the transaction; sets run_id, or error to refuse */
    void (*settle)(Core *core, Change *change); /* after it, before `done`: frees the members; may be NULL */
    CoreDone done;
    void *data;
    gint64 run_id;
    GError *error;
    bool stored; /* the transaction was committed */
};

void change_park(Core *core, Change *change);
void changes_commit(Core *core);
void change_refuse(CoreDone done, void *data, const GError *error);
void ledger_catch_up(Core *core);
void ledger_sync_now(Core *core);

/* runs.c: the moves of the table of states, for use inside a transaction. */
Db *db_of(Core *core, gint64 run_id);
void run_record(Core *core, const Run *run, const char *event, json_t *fields);
void run_enqueue(Core *core, Unfinished *row, Level level);
void run_start_over(Core *core, const Run *run, const Problem *version, Level level);
void run_conclude(Core *core, const Run *run, gint64 attempt, json_t *details, GHashTable *artifacts);
/* Brings the queue and the claims in line with a run's committed row. */
void run_refresh(Core *core, gint64 run_id);

/* accept.c, for use inside a transaction. Returns the run that the submission is, or 0. */
gint64 submission_accept(Core *core, const char *owner, const char *name, Submission *submission, bool takes_name,
                         GError **error);
void name_clear_refusal(Core *core, const char *owner, const char *name);

/* attempt.c */
void attempt_supersede(Core *core, const Run *run, const Unfinished *row);
void attempts_expire(Core *core, gint64 now);
void attempts_give_up(Core *core);

/* claim.c */
void claim_free(Core *core, Claim *claim);
bool claim_refuse(Claim *claim, GError *cause, GError **error); /* notes `cause`, and passes it on */
Leftovers *leftovers_of(Core *core, gint64 run_id, bool create);
void leftovers_free(void *data);

/* runners.c */
void runner_free(void *data);
void runners_expire(Core *core, gint64 now);
/* Whether a runner can take the lane's runs; with a run's `leftovers`, one that has not given that run back. */
bool lane_is_served(Core *core, const Lane *lane, const Leftovers *leftovers);

/* drop.c */
char *name_key(const char *owner, const char *name);
void drops_release(Core *core, gint64 now);

/* problems.c. problem_alias gives the installed alias, in any letter case, or a refusal that lists them. */
char *problem_alias(Core *core, const char *typed, GError **error);
bool problem_is_uploading(Core *core, const char *alias);
gint64 problem_upload_began(Core *core, const char *alias); /* of one that is uploading */
void problem_forget(Core *core, const char *version);

/* ephemeral.c. ephemeral_admit unpacks the inline problem into submission->version. */
#define EPHEMERAL_FOLDER "ephemeral"
bool ephemeral_admit(Core *core, Submission *submission, bool scored_by_weight, Run *run, GError **error);
void ephemeral_charge(Core *core, gint64 run_id, gint64 size);
void ephemeral_refresh(Core *core, gint64 run_id); /* after a transaction that touched it, stored or not */
void ephemerals_init(Core *core);
void ephemerals_trim(Core *core);
void ephemerals_clear(Core *core);

/* watch.c */
void watches_init(Core *core);
void watches_clear(Core *core);
void stir_name(Core *core, const char *owner, const char *name);
void stir_run(Core *core, gint64 run_id);
void stir_ledger(Core *core);
void stir_work(Core *core);
void watches_fire(Core *core);
void subscribers_tell(Core *core, gint64 run_id);

/* status.c: how many runs have this verdict now. */
#define VERDICT_COUNTER "verdict_"
gint64 verdict_total(Core *core, Verdict verdict);
char *store_trouble(Core *core); /* why a write is failing, or the next would be refused; else NULL */

/* metrics.c */
void delays_note(Core *core, Level level, gint64 delay);

/* upkeep.c: syncing the ledger and expiring artifacts. */
void upkeep_run(Core *core, gint64 now);
