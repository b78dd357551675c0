/* The daemon's side of its embedded runners (runner/worker/embedded.h). One that dies loses its claim and is replaced.
 */
#pragma once

#include "grader/core/core.h"

typedef struct EmbeddedRunners EmbeddedRunners;

/* `languages` are the ids that this machine can grade. */
EmbeddedRunners *embedded_runners_start(Core *core, const char *const *languages, GError **error);

/* Ends the processes. Their claims stay open, for the core to give back. */
void embedded_runners_stop(EmbeddedRunners *all);
