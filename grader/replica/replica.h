/* The replica: a copy of the state, a second or two behind, that Litestream keeps in a folder or at a URL.
 *
 * A thread works in rounds. In each it has Litestream send any new problem versions, and then the database's new
 * commits. So the replica never names a version that it lacks, and the thread knows how far it reaches. After a
 * failure it kills Litestream, reports the cause, and starts again. The core never waits for the replica's place.
 *
 *   replica.c           the thread, and what status and the metrics show
 *   copier.c            one run of Litestream, and the order of its steps
 *   litestream.c        the process
 *   log_guard.c         why no commit is missed
 *   owner.c             why no other grader's replica is overwritten
 *   packed_problems.c   problems/ as a database */
#pragma once

#include "grader/core/core.h"

typedef struct Replica Replica;

/* For settings->replica. Trouble with Litestream or the place is not a failure here, but is reported from now on. */
Replica *replica_start(Core *core, GError **error);

/* Gives it a few seconds to send the last commits. Close the doors first. */
void replica_stop(Replica *replica);

/* Call it after writing to problems/, and before the commit that names what was written. It may wait a moment for the
 * round in hand, so not on the core's thread. */
void replica_note_problems(Replica *replica);
