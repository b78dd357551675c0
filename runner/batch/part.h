/* out/part-SHARD.json: putting one together, reading one, and adding them all up. docs/batch.md has the format. */
#pragma once

#include "runner/batch/event.h"
#include "runner/batch/work.h"

typedef struct {
    char *shard;
    json_t *origin; /* shard_read's, once the whole shard is read */
    Sum sum;
    GString *marks;
    GPtrArray *results; /* each submission's as text, in the shard's order; NULL while it is being graded */
} ShardPart;

ShardPart *part_new(const char *shard);
void part_free(ShardPart *part);

void part_add_mark(ShardPart *part, const ShardEvent *event);

/* A submission's place in a part, kept until its result is known. */
typedef struct {
    ShardPart *part;
    guint index;
    json_t *row;
    mpq_t max_score;
} PartEntry;

PartEntry *entry_new(ShardPart *part, const ShardEvent *event, const char *language);
/* With `whole`, the row keeps all of the result, as `details`. */
void entry_settle(PartEntry *entry, const json_t *result, bool whole);
void entry_free(PartEntry *entry);

/* `shard`, `events` and `amount`. */
json_t *part_summary(const ShardPart *part);

/* Writes the part under a dot-name and syncs it, for atomic_publish. */
char *part_stage(const ShardPart *part, const char *path, GError **error);

/* A part without its lists, whose items go to `visit` (if not NULL). Its sums are added to `sum`.
 * One that is damaged, or that names another shard, is ERROR_INVALID. */
json_t *part_read(const WorkFolder *work, const char *shard, Sum *sum, ExactVisit visit, void *data, GError **error);

/* Replaces out/total.json with the sum of every part, which it also adds to `sum`. */
bool part_write_total(const WorkFolder *work, Sum *sum, GError **error);
