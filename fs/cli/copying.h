/* What backup, restore and recover share: printing findings, and being interrupted. */
#pragma once

#include "grader/audit/check.h"

/* Sets `findings` up to print faults, and to stop at SIGINT, SIGTERM or SIGHUP. */
bool copying_begin(Findings *findings, GError **error);

/* As cli_fail. But if a signal was the cause, it ends the process. */
int copying_fail(const GError *error);

/* A Recovery's `report`. */
void copying_print_loss(const char *sentence, void *data);
