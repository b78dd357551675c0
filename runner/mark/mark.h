/* From a course site's export to marks that upload.
 *
 * Theory of operation. A run takes three steps, and holds the files of one student at a time.
 *
 *   1. Read and check the homework, the export, the gradebook and overrides.csv. Nothing is written until all fit.
 *   2. Grade what has no result yet (results.h). A program is a shard of runner/batch/, named by a hash of its files,
 *      and its part is kept in DIR/.gradefs. So a kill loses only the programs in hand, and a second run grades only
 *      what has changed.
 *   3. Work out each student's marks (scorecard.h), and write every file of DIR that would differ (outfolder.h).
 *
 * Marks are derived anew at each run. The last run's are kept only so that changes.txt can tell whose have moved. */
#pragma once

#include <gmp.h>

#include "grader/base/settings.h"

typedef struct {
    const char *homework, *export, *out; /* paths */
    const char *gradebook, *column;      /* or NULL */
    const char *kind, *code_page;        /* of the export; or NULL */
    mpq_srcptr max_score;                /* what the homework is scaled to; or NULL */
    gint64 late_days;                    /* for work that is late by an unknown time; -1 leaves it to a person */
    bool part_of_class;                  /* the gradebook may lack most of the export's students */
    bool regrade;                        /* earlier results are not used */

    /* Progress, in programs. */
    void (*begin)(gint64 programs, void *data);
    void (*step)(void *data);
    void (*end)(void *data);
    void *data;
} MarkOrder;

/* Prints what it has recognised and a closing summary. After a JE it writes everything, and then fails. */
bool mark_class(const MarkOrder *order, const Settings *settings, GError **error);
