/* What the two files share: attempts.c calls logins.c. */
#pragma once

#include "grader/core/accounts.h"
#include "grader/logins/logins.h"

struct Logins {
    Core *core;
    GThreadPool *hashers;
    gint64 hash_time; /* of the last check, in microseconds */

    GHashTable *lines; /* of AttemptLine, by address and name */
    guint next_sweep;  /* how many lines there may be before idle ones are dropped */

    Digest key;
    GHashTable *remembered; /* from a name to the keyed hash of its last right password */
};

/* For an account whose password or session is right. It may still be disabled. */
Login *login_new(const Account *account, GError **error);
