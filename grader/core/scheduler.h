/* The scheduler: which runs wait, which are claimed, and what their earlier attempts have left. It lives in memory,
 * follows the store after each commit, and changes nothing in it. claim.h has the calls that doors use. */
#pragma once

#include "grader/core/internal.h"
#include "grader/core/queue.h"

#define RECENT_DELAYS 1024

/* How long dispatched runs had waited, in microseconds. */
typedef struct {
    gint64 count, sum;
    gint64 recent[RECENT_DELAYS];
} Delays;

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(void);
void scheduler_free(Scheduler *scheduler);

/* Queues the store's unfinished runs, at the start. */
void scheduler_load(Core *core);

/* Brings the queue and the claims in line with a run's committed row. */
void scheduler_refresh(Core *core, gint64 run_id);

/* A place behind every run that waits. */
gint64 scheduler_next_position(Core *core);

/* Moves a waiting run to a new claim of the runner's. */
Claim *scheduler_claim(Core *core, Runner *runner, WaitingRun *waiting);
void scheduler_expire_offers(Core *core, gint64 now);

/* What a run keeps from one attempt to the next: its checkpoints, and who declined it. */
void scheduler_add_part(Core *core, gint64 run_id, const char *case_name, json_t *part); /* takes `part` */
void scheduler_forget_parts(Core *core, gint64 run_id);
void scheduler_add_decliner(Core *core, gint64 run_id, const char *runner);
void scheduler_forget_decliner(Core *core, const char *runner);
void scheduler_forget_attempts(Core *core, gint64 run_id);

const Queue *scheduler_queue(Core *core);
GList *scheduler_claims(Core *core); /* the list is the caller's */
gint64 scheduler_claim_count(Core *core);
const Delays *scheduler_delays(Core *core, Level level); /* LEVEL_COUNT is all levels together */
