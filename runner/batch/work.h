/* The work folder: its lock, and what is where in it. */
#pragma once

#include "grader/base/settings.h"

typedef struct {
    const Settings *settings;
    char *folder, *in, *out, *problems; /* folders */
    char *total, *daily, *ledger, *trail;
    int lock;
} WorkFolder;

/* Waits until no other command has the folder. The lock lasts until work_free, or until the process dies. */
WorkFolder *work_open(const char *folder, const Settings *settings, GError **error);
void work_free(WorkFolder *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkFolder, work_free)

char *work_shard_path(const WorkFolder *work, const char *shard);
char *work_part_path(const WorkFolder *work, const char *shard);

/* The names of the shards in in/, and of those that have a part in out/, both in ascending order. */
GStrv work_shards(const WorkFolder *work, GError **error);
GStrv work_parts(const WorkFolder *work, GError **error);

/* Warns of what would make a total surprising: a part whose shard has left, a shard that is not named as one. */
void work_warn_of_strays(const WorkFolder *work);

/* Makes out/ if it is missing, and removes the temporary files that crashes left there. */
bool work_prepare_out(const WorkFolder *work, GError **error);
