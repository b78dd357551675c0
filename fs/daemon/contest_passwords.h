/* Hashing the passwords of a contest's folder, without hashing again what has not changed.
 *
 * Only a slow hash may be kept of anything that holds a password. So a whole list is hashed as one password, its seal:
 * one check then tells that nothing has changed, and a start with a thousand accounts costs no more than with one. */
#pragma once

#include "grader/core/contest_changes.h"

/* Fills in ready->passwords and the row's two seals, from a table of user names and passwords. Blocks. */
bool contest_passwords_hash(Db *db, ReadyContest *ready, GHashTable *passwords, bool from_folder, GError **error);
