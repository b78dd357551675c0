/* The waiting runs, in memory: a copy of the store's unfinished rows, less those that are claimed.
 * They are kept in lanes, one for each language and audience, so that finding work for a runner never walks past
 * runs that it cannot grade. */
#pragma once

#include "grader/core/claim.h"
#include "grader/store/records.h"

typedef struct {
    const char *language; /* interned */
    int audience;
    GTree *levels[LEVEL_COUNT]; /* of Waiting, by position */
} Lane;

typedef struct {
    Entry entry;
    gint64 queued_at, offered_until;
    Lane *lane;
} Waiting;

typedef struct {
    GHashTable *by_run;
    GPtrArray *lanes;
    gint64 lengths[LEVEL_COUNT];
} Queue;

void queue_init(Queue *queue);
void queue_clear(Queue *queue);

void queue_push(Queue *queue, const Unfinished *row, gint64 attempt);
void queue_remove(Queue *queue, Waiting *waiting);
Waiting *queue_find(const Queue *queue, gint64 run_id);
gint64 queue_length(const Queue *queue);
gint64 lane_length(const Lane *lane);

/* Whether the runner can grade a lane's runs. NULL stands for a runner that can grade anything. */
bool lane_suits(const Lane *lane, const Runner *runner);

/* The first run in dispatch order that suits `runner` and that `wanted` agrees to. */
Waiting *queue_first(const Queue *queue, const Runner *runner, bool (*wanted)(const Waiting *waiting, void *data),
                     void *data);
Waiting *queue_after(const Queue *queue, Level level, gint64 position);
