/* Whose a replica is. Litestream would replace its content with that of any database, such as the empty one of a new
 * machine, or the stale one of a grader that has come back. So a replica has a small database that names its grader. */
#pragma once

#include "grader/replica/litestream.h"

typedef struct {
    gint64 grader; /* a random number, which a state folder keeps through backups and restores */
    gint64 epoch;  /* a restore raises it far */
} ReplicaOwner;

/* Fails if the replica is another grader's, or has been written by a successor of this one. Otherwise makes the
 * database `path`, which names `owner` and is to be replicated. */
bool owner_claim(const LitestreamSetup *setup, const ReplicaOwner *owner, const char *path, GError **error);
