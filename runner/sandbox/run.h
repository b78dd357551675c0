/* Seeing a run through: one program, or several that talk to each other. */
#pragma once

#include "runner/sandbox/box.h"

/* Asks the zygote to start a command, on one processor unless that is -1. */
bool run_send_request(Box *box, RequestKind kind, const SandboxRun *run, int processor, const int streams[3],
                      GError **error);

/* A pair is joined by its standard streams. After a failure the programs may still be running: free the boxes. */
bool run_programs(Box *const *boxes, const SandboxRun *runs, SandboxReport *reports, size_t count, bool is_pair,
                  GError **error);
