/* Checking a state folder, beside its daemon or without one.
 *
 * All of the database is read in one transaction, so a daemon's later commits are not seen. The ledger file is measured
 * before that transaction begins, so what was in it then must be in the table. Nothing in the folder is written.
 *
 *   check.c       SQLite's own check, blobs and problem folders
 *   chain.c       the ledger's chain, in the table and in the file
 *   agreement.c   what the ledger tells, against the other tables
 *   findings.c    counting and reporting, for all three */
#pragma once

#include "grader/store/db.h"

typedef struct {
    /* Hears each finding, as a sentence. One that is no fault is something that the next start puts right. */
    void (*report)(const char *sentence, bool is_fault, void *data);
    void *data;
    const atomic_int *stop; /* as in db_stop_when; may be NULL */
    gint64 faults, lines, runs, blobs, versions;
} Findings;

/* False only if the check could not be made. Damage is a finding. */
bool check_state(const char *state, Findings *findings, GError **error);
