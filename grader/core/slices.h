/* Long changes: one that touches many runs is made a slice in each turn, so that others are served in between.
 *
 * First the set of runs is committed, in a row of `sliced_changes`. From then on the change is certain. Each slice
 * moves that row's mark in the same transaction, and the last one deletes it. A start finishes what a stop or a crash
 * left, before any door opens. So it is all or nothing, though readers may see it part way while it goes on. */
#pragma once

#include "grader/core/internal.h"

/* As many runs as one turn may change. */
#define SLICE_RUNS 100

/* A set of durable runs is a bitmap by id. run_set_next gives the first at or above `from`, or 0. */
void run_set_add(GByteArray *set, gint64 run_id);
gint64 run_set_next(GBytes *set, gint64 from);
bool run_set_has(GBytes *set, gint64 run_id);
GBytes *run_set_union(GBytes *one, GBytes *other);
gint64 run_set_first_shared(GBytes *one, GBytes *other); /* 0 if there is none */

typedef struct {
    const char *name; /* is stored, so it never changes */

    /* In a transaction. An error leaves this run out, and reaches whoever asked once the rest are done. */
    bool (*apply)(Core *core, gint64 run_id, const char *argument, GError **error);

    /* In the transaction that stores the row. It may refuse the whole change, or give the row other runs. */
    bool (*begin)(Core *core, SlicedChangeRow *row, GError **error);
} SliceKind;

/* `done` is called after the last slice; or sooner, if the grader stops or a slice cannot be stored. */
void slices_begin(Core *core, const SliceKind *kind, const char *argument, GBytes *runs, CoreDone done, void *data);

extern const SliceKind REJUDGE_SLICES, SELECTING_SLICES, APPLYING_SLICES, DISCARDING_SLICES;

typedef struct Slicer Slicer;

Slicer *slicer_new(void);
void slicer_free(Slicer *slicer);

/* At the start. `kinds` ends with NULL. */
bool slices_load(Core *core, const SliceKind *const *kinds, GError **error);
void slices_retry(Core *core, gint64 now);
