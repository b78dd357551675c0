/* The waiting runs, in memory: a copy of the store's unfinished rows, less those that are claimed.
 * They are kept in lanes. The runs of a lane have the same requirements and were declined by the same runners, so
 * finding work for a runner never walks past runs that it cannot take.
 *
 * Within a level, parties take turns. A party is a contest's team; all other runs together are one more. A party joins
 * the back of the line when it begins to wait, and again each time that it is served. Its own runs go by position. */
#pragma once

#include "grader/core/claim.h"
#include "grader/store/records.h"

typedef struct {
    const char *text;           /* the requirements, interned */
    GStrv requirements;         /* the same, word by word */
    GStrv decliners;            /* runners' names, sorted */
    GTree *levels[LEVEL_COUNT]; /* of WaitingRun, by position */
    GTree *turns[LEVEL_COUNT];  /* the same runs: of PartyRuns, by their party's turn */
} Lane;

/* A party's runs in one level of one lane. */
typedef struct PartyRuns PartyRuns;

typedef struct {
    QueueEntry entry;
    gint64 queued_at;     /* wall clock, in microseconds */
    gint64 offered_until; /* monotonic, in microseconds */
    Lane *lane;
    PartyRuns *party_runs;
} WaitingRun;

typedef struct {
    GTree *by_run;    /* not a hash table, which stops to move all its entries as it grows */
    GPtrArray *lanes; /* some may be empty */
    gint64 lengths[LEVEL_COUNT];
    GHashTable *parties[LEVEL_COUNT]; /* those that wait, by interned name */
    gint64 last_turn;
} Queue;

void queue_init(Queue *queue);
void queue_clear(Queue *queue);

/* `decliners` are sorted; NULL is none. */
void queue_push(Queue *queue, const Unfinished *row, gint64 attempt, char *const *decliners);
void queue_set_decliners(Queue *queue, WaitingRun *waiting, char *const *decliners);
void queue_remove(Queue *queue, WaitingRun *waiting);

/* The run's party has been served. */
void queue_end_turn(Queue *queue, const WaitingRun *waiting);

WaitingRun *queue_find(const Queue *queue, gint64 run_id);
gint64 queue_length(const Queue *queue);
gint64 lane_length(const Lane *lane);

/* Whether the runner meets a lane's requirements, and has not declined its runs. */
bool lane_suits(const Lane *lane, const Runner *runner);

/* The first run in dispatch order that suits `runner`, and is not on offer to someone at `now`. */
WaitingRun *queue_first(const Queue *queue, const Runner *runner, gint64 now);
WaitingRun *queue_after(const Queue *queue, Level level, gint64 position);
