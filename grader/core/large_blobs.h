/* Storing large sources and results a piece in each turn, so that others are served in between (store/pieces.h).
 *
 * The pieces go first, in commits that mean nothing by themselves. Then the usual change refers to them, so it is still
 * all or nothing. Pieces that no row took, after a refusal or a crash, are swept away at the same pace. */
#pragma once

#include "grader/core/internal.h"

typedef struct BlobWriter BlobWriter;

BlobWriter *blob_writer_new(void);
void blob_writer_free(BlobWriter *writer);

/* At the start. */
void large_blobs_load(Core *core);

/* For the durable store. Sets `large_id` in those of the blobs that are large, and calls `then`: at once if none is.
 * The blobs must last until then; the array need not. One whose pieces cannot be stored is left as it was, so the
 * change that refers to it meets the same fault, and reports it. */
void large_blobs_store(Core *core, HashedBytes *const *blobs, size_t count, void (*then)(void *data), void *data);

/* Once the change that was to refer to it has been settled, whatever came of that. */
void large_blob_release(Core *core, HashedBytes *blob);

/* After a commit that may have loosened some. */
void large_blobs_sweep(Core *core);
