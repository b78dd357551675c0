/* Grading a folder of shards so that a crash at any moment loses only unfinished work and counts nothing twice.
 *
 *     in/SHARD.jsonl --grade--> out/part-SHARD.json --add up all--> out/total.json --commit--> out/daily.jsonl
 *
 * A part appears whole, by rename, and is its own done-marker: it records the origin that --resume compares. The
 * total is always made again from every part, and a commit is keyed by its run id, so each arrow can be repeated.
 * Every command holds the folder's lock throughout (work.h), and first records a run that was killed (record.h).
 * Each returns its answer as an object for exact_print. */
#pragma once

#include <stdio.h>

#include "runner/batch/exact.h"
#include "runner/batch/work.h"

typedef struct {
    const char *shard;       /* part */
    bool crash_write;        /* part: the drill */
    const char *run_id;      /* run, commit */
    bool resume;             /* run */
    const char *crash_shard; /* run: the drill */

    /* Progress, in events. */
    void (*begin)(gint64 events, void *data);
    void (*step)(void *data);
    void *data;
} BatchOrder;

WorkFolder *batch_open(const char *folder, const Settings *settings, GError **error);

/* A drill fails with ERROR_CANCELLED. */
json_t *batch_scan(const WorkFolder *work, const BatchOrder *order, GError **error);
json_t *batch_part(const WorkFolder *work, const BatchOrder *order, GError **error);
json_t *batch_run(const WorkFolder *work, const BatchOrder *order, GError **error);
json_t *batch_ledger(const WorkFolder *work, const BatchOrder *order, GError **error);
json_t *batch_commit(const WorkFolder *work, const BatchOrder *order, GError **error);

/* Every part's results and marks, as CSV. */
bool batch_export(const WorkFolder *work, FILE *out, GError **error);
