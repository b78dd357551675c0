/* Turning shards into parts, on all cores.
 *
 * The next shard starts while the last jobs of one are still running, so that no core idles between shards, however
 * small they are. Parts are handed over strictly in order all the same, and none after a shard that failed. */
#pragma once

#include "runner/batch/part.h"
#include "runner/batch/shard.h"

typedef struct {
    bool (*finished)(const ShardPart *part, void *data, GError **error);
    void (*step)(void *data); /* one more event has its amount */
    void *data;
} GradingSink;

/* On failure, the shard at fault is the first that `finished` has not accepted. A JE is ERROR_FAILED. */
bool grading_run(Catalogue *catalogue, const char *const *shards, const GradingSink *sink, GError **error);
