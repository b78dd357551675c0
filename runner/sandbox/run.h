/* Seeing a run through: one program, or a pair that talk to each other. */
#pragma once

#include "runner/sandbox/box.h"

/* `count` is 1 or 2. After a failure the programs may still be running: free the boxes. */
bool run_programs(Box *const *boxes, const SandboxRun *runs, SandboxReport *reports, size_t count, GError **error);
