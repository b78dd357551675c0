/* Embedded runners: the daemon's own worker processes, one slot each. They read problems straight from the state
 * folder, and reach the core's claims over a socket (channel.h). One that dies loses its claim and is replaced. */
#pragma once

#include "grader/core/core.h"

/* The daemon's side (crew.c). `languages` are the ids that this machine can grade. */
typedef struct Crew Crew;
Crew *crew_start(Core *core, const char *const *languages, GError **error);

/* Ends the processes. Their claims stay open, for the core to give back. */
void crew_stop(Crew *crew);

/* The process's side (embedded.c), with the socket as stdin. Returns when the daemon is gone. */
bool embedded_run(GError **error);
