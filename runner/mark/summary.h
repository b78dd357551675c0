/* What `gradefs mark` prints: what it has recognised, and at the end what to look at and what to upload where. */
#pragma once

#include "runner/mark/changes.h"

typedef struct {
    guint marked, faults, zeros, twins, replaced, of_unknown_lateness;
    double sum; /* of the totals */
    bool lateness_stated;
    GPtrArray *to_look_at, *absent, *without_row; /* lines and names, which are safe to print */
} MarkSummary;

MarkSummary *mark_summary_new(void);
void mark_summary_free(MarkSummary *summary);

void mark_summary_add(MarkSummary *summary, const Marking *marking, const Scorecard *card);

void mark_summary_print_start(const Marking *marking);
void mark_summary_print_end(const MarkSummary *summary, const Marking *marking, const MarkChanges *changes);
