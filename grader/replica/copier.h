/* One run of Litestream beside the core, from its start to its first failure. All calls block, and are for one thread,
 * which is not the core's. After any failure, free the copier and make another: that one copies everything afresh. */
#pragma once

#include <stdatomic.h>

#include "grader/core/core.h"

typedef struct Copier Copier;

/* `stop` and `stop_fd` are as in litestream.h. */
Copier *copier_new(Core *core, const atomic_int *stop, int stop_fd, GError **error);
void copier_free(Copier *copier);

/* Each returns once the replica has all that was there when it was called. `seq` gets the ledger's last line then. */
bool copier_send_problems(Copier *copier, GError **error);
bool copier_send_database(Copier *copier, gint64 *seq, GError **error);

/* After copier_send_database. If the write-ahead log is long, holds the core's commits while it is started over. */
bool copier_shorten_log(Copier *copier, GError **error);
