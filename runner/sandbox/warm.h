/* gradefs's side of the warm start, which zygote/warm.c explains. */
#pragma once

#include "runner/sandbox/box.h"

/* Runs with the same key can be forked from one warm parent. */
char *warm_key(const SandboxRun *run);

/* Starts the warm parent of a box that was made for one. */
bool warm_start(Box *box, const SandboxRun *run, GError **error);

/* False if a fork came so close to a limit that a fresh process might have ended otherwise. */
bool warm_is_decisive(const Box *box, const SandboxRun *run, const SandboxReport *report);
