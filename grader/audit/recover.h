/* Going on after the database has lost commits, or has been replaced by a backup.
 *
 * Nothing is brought back: the ledger has no sources. But it tells what is lost, and which run ids people have been
 * given. Those are never used again, so nobody finds another's verdict under the id of their own run. Nor is an
 * attempt number used again, so no runner's result for a lost claim is taken. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *newer_ledger; /* a ledger's file from after the backup; may be NULL */
    gint64 last_run;          /* an id that is known to have been given out; 0 for none */
    bool end_is_unknown;      /* the grader may have gone on further than anything here tells */

    /* Hears what each lost line means for people, as a sentence. */
    void (*report)(const char *sentence, void *data);
    void *data;

    /* What was found */
    gint64 lost_lines, next_run;
} Recovery;

/* Takes the state folder's lock. It changes nothing if nothing is lost, and is safe to repeat after a crash. */
bool recover_state(const char *state, Recovery *recovery, GError **error);
