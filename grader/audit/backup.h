/* Copying a state folder, also while its daemon runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `destination` must be new, or an empty folder. It appears whole and synced, or not at all. It holds all that was
 * acknowledged before the call; `lines` gets the length of its ledger. */
bool backup_make(const char *state, const char *destination, gint64 *lines, GError **error);
