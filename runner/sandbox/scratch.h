/* Files on their way into a box and out of it. Nothing of the host's that could be changed is ever handed in. */
#pragma once

#include "runner/sandbox/box.h"

/* A sealed copy in memory, or -1. */
Fd scratch_seal_input(const SandboxData *data, GError **error);

/* Leaves the box's scratch folder holding the run's files and nothing else. */
bool scratch_prepare(Box *box, const SandboxRun *run, GError **error);

/* sandbox_read and sandbox_export, given the scratch folder's descriptor. */
GBytes *scratch_read(int scratch, const char *name, gint64 limit);
bool scratch_export(int scratch, const char *folder, const char *to, gint64 limit, GError **error);
