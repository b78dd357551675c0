/* Copying a state folder, also while its daemon runs. */
#pragma once

#include "grader/audit/new_state.h"

/* `destination` must be new, or an empty folder. It appears whole, synced and checked, or not at all. It holds all that
 * was acknowledged before the call. `findings` gets the length of its ledger, and the faults of the copy: one that has
 * any is named DESTINATION.damaged instead. False only if no copy could be made. */
bool backup_make(const char *state, const char *destination, Findings *findings, GError **error);

/* The `fill` of a copy of the state folder `origin`. */
bool backup_fill(NewState *backup, GError **error);
