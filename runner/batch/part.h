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
} Part;

Part *part_new(const char *shard);
void part_free(Part *part);

void part_add_mark(Part *part, const Event *event);

/* A submission's place in a part, kept until its result is known. */
typedef struct {
    Part *part;
    guint index;
    json_t *row;
    mpq_t max_score;
} Entry;

Entry *entry_new(Part *part, const Event *event, const char *language);
void entry_settle(Entry *entry, const json_t *result);
void entry_free(Entry *entry);

/* `shard`, `events` and `amount`. */
json_t *part_summary(const Part *part);

/* Writes the part under a dot-name and syncs it, for atomic_publish. */
char *part_stage(const Part *part, const char *path, GError **error);

/* A part without its lists, whose items go to `visit` (if not NULL). Its sums are added to `sum`.
 * One that is damaged, or that names another shard, is ERROR_INVALID. */
json_t *part_read(const Work *work, const char *shard, Sum *sum, ExactVisit visit, void *data, GError **error);

/* Replaces out/total.json with the sum of every part, which it also adds to `sum`. */
bool part_write_total(const Work *work, Sum *sum, GError **error);
