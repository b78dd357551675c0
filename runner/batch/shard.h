/* Reading a shard as jobs for the judge, and noting where they came from. */
#pragma once

#include "runner/batch/event.h"
#include "runner/batch/work.h"
#include "runner/judge/judge.h"

/* The languages, and each problem once it has been needed. A problem keeps one version for the whole command. */
typedef struct {
    const WorkFolder *work;
    Languages *languages;
    GHashTable *problems;
} Catalogue;

Catalogue *catalogue_new(const WorkFolder *work, GError **error);
void catalogue_free(Catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

/* `job` is NULL for a mark. Neither outlives the call. */
typedef bool (*ShardVisit)(const ShardEvent *event, const Job *job, void *data, GError **error);

/* Visits each event, and returns the shard's origin: an object that changes when its lines, its source files or its
 * problems do, and only then. */
json_t *shard_read(Catalogue *catalogue, const char *shard, ShardVisit visit, void *data, GError **error);
