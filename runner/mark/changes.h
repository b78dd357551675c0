/* changes.txt: whose mark differs from that of the last run that finished. */
#pragma once

#include "runner/mark/scorecard.h"

typedef struct {
    OutFolder *out;
    json_t *earlier; /* from an id to scorecard_brief; NULL before the first run */
    json_t *now;
    GString *lines;
    guint count;
} MarkChanges;

MarkChanges *mark_changes_new(OutFolder *out);
void mark_changes_free(MarkChanges *changes);

void mark_changes_add(MarkChanges *changes, const Scorecard *card);
bool mark_changes_write(MarkChanges *changes, GError **error);

/* Makes this run the one to compare with. It comes last, so a run that was killed hides no change from the next. */
bool mark_changes_commit(MarkChanges *changes, GError **error);
