/* Turning shards into parts, on all cores.
 *
 * The next shard starts while the last jobs of one are still running, so that no core idles between shards, however
 * small they are. Parts are handed over strictly in order all the same, and none after a shard that failed. */
#pragma once

#include "runner/batch/part.h"
#include "runner/batch/shard.h"

typedef struct {
    const WorkFolder *work;
    const Languages *languages;

    /* Visits a shard's events and returns its origin, as shard_read does. */
    json_t *(*read)(const char *shard, ShardVisit visit, void *visit_data, void *data, GError **error);
    bool (*finished)(const ShardPart *part, void *data, GError **error);
    void (*step)(void *data); /* one more event has its amount */
    void *data;

    /* Each shard stands alone: its part keeps whole results, a JE too, and is handed over as soon as it is ready. */
    bool independent;
} GradingOrder;

/* On failure, the shard at fault is the first that `finished` has not accepted. A JE is ERROR_FAILED. */
bool grading_run(const GradingOrder *order, const char *const *shards, GError **error);
