/* The record of one run: a trail while it lives, and a line of the ledger once it has ended.
 *
 * The trail (.running) is a book. Its first line is on disk before the run does anything, and each later one says
 * which shard comes next and what has been finished. It is removed after the ledger's line is on disk. So whoever
 * gets the folder's lock and finds a trail knows that its run was killed, and can write the line for it. */
#pragma once

#include "runner/batch/exact.h"
#include "runner/batch/work.h"

typedef struct Record Record;

Record *record_begin(const WorkFolder *work, const char *run_id, const char *const *shards, GError **error);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* Notes that the run goes on to `next`, or to its total if that is NULL, having finished the part whose summary is
 * `finished` (if not NULL). */
bool record_advance(Record *record, const json_t *finished, const char *next, GError **error);

/* The shards that this run itself has finished. */
json_t *record_done(const Record *record);

/* The two endings. The first returns the ledger's line. */
json_t *record_succeed(Record *record, json_t *shards, const Sum *total, GError **error);
bool record_fail(Record *record, const char *reason, GError **error);

/* Records a run that was killed, if there is one. */
bool record_recover(const WorkFolder *work, GError **error);
