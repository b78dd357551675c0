/* The bridge: gradefs as the grader behind omegaUp's unmodified frontend.
 *
 * The frontend sends a run's id and source; all else is in MySQL and gitserver, and the verdict returns through MySQL.
 * Runs.status says who has the run, and each step is durable before the next begins:
 *
 *   uploading -> new       intake.c   /run/new/ stores the source in the old grader's folder, then answers
 *   new -> waiting         loader.c   once the problem is here (versions.c); then the core gets the run
 *   waiting -> ready       writer.c   from the core's outbox: the files, the rows, the broadcast (broadcaster.c)
 *
 * Each step may be repeated, so after a crash of either side the loader looks at every row that is not ready, and the
 * writer at the outbox. The loader leaves a row alone while the core is still grading its run or has it in the outbox;
 * the writer leaves a row alone that has gone back to `new`. So no rejudge is answered with an older result.
 *
 * These functions are for the core's thread. Whatever can block has a thread of its own. */
#pragma once

#include "grader/certs/mutual_tls.h"
#include "grader/routes/routes.h"

typedef struct Bridge Bridge;

/* Reads the file that the omegaup-config setting names. It connects to nothing yet. */
Bridge *bridge_new(Core *core, GError **error);

/* Fills in what --listen and --certs left empty with the old grader's ports and TLS files. */
void bridge_http_options(const Bridge *bridge, MutualTlsOptions *options);

/* For http_routes_add; borrowed. */
const HttpBridge *bridge_hooks(Bridge *bridge);

/* Starts loading runs and writing results back. */
void bridge_start(Bridge *bridge);

/* After the HTTP server is freed and before the core closes, whether the bridge was started or not. */
void bridge_free(Bridge *bridge);
