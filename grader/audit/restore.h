/* A state folder from a replica or a backup, on which a grader can go on. */
#pragma once

#include "grader/audit/check.h"
#include "grader/audit/recover.h"

typedef struct {
    Recovery recovery;
    Findings findings;

    /* The last line of the ledger that the source has, and its time, which is NULL for an empty ledger. */
    gint64 seq;
    char *time;
} Restore;

/* `source` is a URL or an absolute path. Faults are findings, as in new_state_make. The caller frees `time`. */
bool restore_state(const char *source, const char *destination, Restore *restore, GError **error);
