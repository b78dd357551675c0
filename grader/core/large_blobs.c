/* Writing and sweeping the pieces of large blobs, one of each in a turn. */
#include "grader/core/large_blobs.h"

#include "grader/core/change.h"
#include "grader/core/loop.h"
#include "grader/store/pieces.h"

/* The large blobs of one caller. */
typedef struct {
    GQueue blobs;  /* of HashedBytes: those that are not stored yet */
    gint64 stored; /* bytes of the first */
    void (*then)(void *data);
    void *data;
} BlobBatch;

struct BlobWriter {
    GQueue batches;      /* they take turns, so that a huge one holds up no other */
    GHashTable *guarded; /* ids of the blobs that may be loose, and must not be swept yet */
    gint64 last_id;
    bool piece_parked, sweep_parked;
};

BlobWriter *blob_writer_new(void)
{
    BlobWriter *writer = g_new0(BlobWriter, 1);
    writer->guarded = g_hash_table_new(NULL, NULL);
    return writer;
}

void blob_writer_free(BlobWriter *writer)
{
    g_hash_table_unref(writer->guarded);
    g_free(writer);
}

static void park(Core *core, void (*apply)(Core *core, Change *change), void (*settle)(Core *core, Change *change))
{
    Change *change = g_new(Change, 1);
    *change = (Change){apply, settle, .rewind = change_needs_no_rewinding};
    change_park(core, change);
}

/* Sweeping */

static gint64 find_abandoned(Core *core)
{
    gint64 id = store_loose_blob_after(core->db, 0);
    while (id && g_hash_table_contains(core->blob_writer->guarded, GSIZE_TO_POINTER(id)))
        id = store_loose_blob_after(core->db, id);
    return id;
}

static void apply_sweep(Core *core, Change *change)
{
    gint64 id = find_abandoned(core);
    if (id)
        store_sweep_piece(core->db, id);
}

/* After a failure, the rest waits for the next occasion or the next start. */
static void settle_sweep(Core *core, Change *change)
{
    core->blob_writer->sweep_parked = false;
    if (change->stored)
        large_blobs_sweep(core);
}

void large_blobs_sweep(Core *core)
{
    if (core->blob_writer->sweep_parked || core_is_stopping(core))
        return;
    gint64 id = find_abandoned(core);
    g_autoptr(GError) error = NULL;
    if (!core_check(core, &error))
        g_warning("%s", error->message);
    if (!id)
        return;
    core->blob_writer->sweep_parked = true;
    park(core, apply_sweep, settle_sweep);
}

void large_blob_release(Core *core, HashedBytes *blob)
{
    if (!blob->large_id)
        return;
    g_hash_table_remove(core->blob_writer->guarded, GSIZE_TO_POINTER(blob->large_id));
    blob->large_id = 0;
    large_blobs_sweep(core);
}

void large_blobs_load(Core *core)
{
    core->blob_writer->last_id = store_last_large_blob(core->db);
    large_blobs_sweep(core);
}

/* Writing */

static void apply_piece(Core *core, Change *change)
{
    BlobBatch *batch = g_queue_peek_head(&core->blob_writer->batches);
    const HashedBytes *blob = g_queue_peek_head(&batch->blobs);
    store_add_piece(core->db, blob->large_id, blob->bytes, batch->stored);
}

static void park_next_piece(Core *core);

static void settle_piece(Core *core, Change *change)
{
    BlobWriter *writer = core->blob_writer;
    writer->piece_parked = false;
    BlobBatch *batch = g_queue_pop_head(&writer->batches);
    HashedBytes *blob = g_queue_peek_head(&batch->blobs);
    batch->stored += PIECE_SIZE;
    if (!change->stored)
        large_blob_release(core, blob);
    if (!change->stored || batch->stored >= (gint64)g_bytes_get_size(blob->bytes)) {
        g_queue_pop_head(&batch->blobs);
        batch->stored = 0;
    }
    if (batch->blobs.length) {
        g_queue_push_tail(&writer->batches, batch);
    } else {
        batch->then(batch->data);
        g_free(batch);
    }
    park_next_piece(core);
}

static void park_next_piece(Core *core)
{
    BlobWriter *writer = core->blob_writer;
    if (writer->piece_parked || !writer->batches.length)
        return;
    writer->piece_parked = true;
    park(core, apply_piece, settle_piece);
}

void large_blobs_store(Core *core, HashedBytes *const *blobs, size_t count, void (*then)(void *data), void *data)
{
    BlobWriter *writer = core->blob_writer;
    BlobBatch batch = {.then = then, .data = data};
    for (size_t i = 0; i < count; i++) {
        if ((gint64)g_bytes_get_size(blobs[i]->bytes) <= PIECE_SIZE)
            continue;
        blobs[i]->large_id = ++writer->last_id;
        g_hash_table_add(writer->guarded, GSIZE_TO_POINTER(blobs[i]->large_id));
        g_queue_push_tail(&batch.blobs, blobs[i]);
    }
    if (!batch.blobs.length) {
        then(data);
        return;
    }
    g_queue_push_tail(&writer->batches, g_memdup2(&batch, sizeof batch));
    park_next_piece(core);
}
