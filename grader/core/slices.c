/* Making long changes a slice at a time, one change after another. */
#include "grader/core/slices.h"

#include "grader/core/change.h"
#include "grader/core/large_blobs.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"

#define RETRY_PAUSE G_TIME_SPAN_SECOND

/* A request takes several turns, and waits for a slice in each. So a slice lasts about as long as a commit does. It has
 * a few runs even so, or a slow machine would spend its time on syncs. */
#define SLICE_TIME G_TIME_SPAN_MILLISECOND
#define FEWEST_SLICE_RUNS 8

typedef struct {
    SlicedChangeRow row;
    const SliceKind *kind;
    CoreDone done; /* NULL once it has been called */
    void *data;
    GError *left_out; /* why the first run that could not be changed was not */
} SlicedChange;

/* One transaction's share of it. The first stores its row. */
typedef struct {
    Change change;
    SlicedChange *whole;
    gint64 next_run; /* after this slice; 0 if it is the last */
} Slice;

struct Slicer {
    GQueue changes; /* those that are stored, the oldest first */
    bool slice_parked;
    gint64 retry_at; /* after a slice that could not be stored: monotonic, in microseconds; else 0 */
};

void run_set_add(GByteArray *set, gint64 run_id)
{
    guint index = (guint)(run_id / 8), had = set->len;
    if (index >= had) {
        g_byte_array_set_size(set, index + 1);
        memset(set->data + had, 0, set->len - had);
    }
    set->data[index] |= 1U << run_id % 8;
}

gint64 run_set_next(GBytes *set, gint64 from)
{
    size_t size = 0;
    const guint8 *bits = g_bytes_get_data(set, &size);
    for (gint64 id = MAX(from, 1); id < (gint64)size * 8; id++) {
        if (bits[id / 8] == 0)
            id |= 7;
        else if (bits[id / 8] & 1U << id % 8)
            return id;
    }
    return 0;
}

static guint8 byte_of(GBytes *set, size_t index)
{
    size_t size = 0;
    const guint8 *bits = g_bytes_get_data(set, &size);
    return index < size ? bits[index] : 0;
}

bool run_set_has(GBytes *set, gint64 run_id)
{
    return byte_of(set, (size_t)run_id / 8) & 1U << run_id % 8;
}

GBytes *run_set_union(GBytes *one, GBytes *other)
{
    size_t size = MAX(g_bytes_get_size(one), g_bytes_get_size(other));
    guint8 *bits = g_malloc(size);
    for (size_t i = 0; i < size; i++)
        bits[i] = byte_of(one, i) | byte_of(other, i);
    return g_bytes_new_take(bits, size);
}

gint64 run_set_first_shared(GBytes *one, GBytes *other)
{
    size_t size = 0, other_size = 0;
    const guint8 *bits = g_bytes_get_data(one, &size), *other_bits = g_bytes_get_data(other, &other_size);
    for (size_t i = 0; i < MIN(size, other_size); i++)
        if (bits[i] & other_bits[i])
            return (gint64)i * 8 + g_bit_nth_lsf(bits[i] & other_bits[i], -1);
    return 0;
}

static void sliced_change_free(void *data)
{
    SlicedChange *whole = data;
    sliced_change_row_clear(&whole->row);
    g_clear_error(&whole->left_out);
    g_free(whole);
}

Slicer *slicer_new(void)
{
    return g_new0(Slicer, 1);
}

void slicer_free(Slicer *slicer)
{
    g_queue_clear_full(&slicer->changes, sliced_change_free);
    g_free(slicer);
}

static void answer(SlicedChange *whole, const GError *error)
{
    CoreDone done = whole->done;
    whole->done = NULL;
    if (done)
        done(0, error, whole->data);
}

static void apply_slice(Core *core, Change *change)
{
    Slice *slice = (Slice *)change;
    SlicedChange *whole = slice->whole;
    gint64 id = run_set_next(whole->row.runs, whole->row.next_run);
    gint64 deadline = core_now(core) + SLICE_TIME;
    for (int count = 0; id && count < SLICE_RUNS; count++) {
        if (count >= FEWEST_SLICE_RUNS && core_now(core) >= deadline)
            break;
        g_autoptr(GError) error = NULL;
        if (!whole->kind->apply(core, id, whole->row.argument, &error)) {
            g_warning("Run %" G_GINT64_FORMAT " is left out of a %s. %s", id, whole->kind->name, error->message);
            if (!whole->left_out)
                fail(&whole->left_out, ERROR_FAILED, "Run %" G_GINT64_FORMAT " was left out. %s", id, error->message);
        }
        id = run_set_next(whole->row.runs, id + 1);
    }
    slice->next_run = id;
    store_advance_sliced_change(core->db, whole->row.id, id);
}

static void park_next_slice(Core *core);

/* They are stored, so they will be made; but nobody is kept waiting for that. */
static void answer_all(Core *core, const GError *error)
{
    for (GList *link = core->slicer->changes.head; link; link = link->next)
        answer(link->data, error);
}

static void settle_slice(Core *core, Change *change)
{
    Slicer *slicer = core->slicer;
    const Slice *slice = (Slice *)change;
    slicer->slice_parked = false;
    if (!change->stored) {
        g_autoptr(GError) error = NULL;
        fail(&error, error_code(change->error), "%s The change is recorded, and goes on once the store can be written.",
             change->error->message);
        answer_all(core, error);
        slicer->retry_at = core_now(core) + RETRY_PAUSE;
        core_wake_at(core, slicer->retry_at);
        return;
    }
    slice->whole->row.next_run = slice->next_run;
    if (!slice->next_run) {
        g_queue_remove(&slicer->changes, slice->whole);
        /* Someone may wait for its end, even if the last slice added no line. */
        notify_ledger(core);
        large_blobs_sweep(core);
        answer(slice->whole, slice->whole->left_out);
        sliced_change_free(slice->whole);
    }
    park_next_slice(core);
}

static void park_next_slice(Core *core)
{
    Slicer *slicer = core->slicer;
    if (slicer->slice_parked || !slicer->changes.length)
        return;
    if (core_is_stopping(core)) {
        answer_all(core, NULL);
        return;
    }
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){{apply_slice, settle_slice}, g_queue_peek_head(&slicer->changes)};
    slicer->slice_parked = true;
    slicer->retry_at = 0;
    change_park(core, &slice->change);
}

void slices_retry(Core *core, gint64 now)
{
    gint64 retry_at = core->slicer->retry_at;
    if (retry_at && now >= retry_at)
        park_next_slice(core);
    else if (retry_at)
        core_wake_at(core, retry_at);
}

static void apply_beginning(Core *core, Change *change)
{
    SlicedChange *whole = ((Slice *)change)->whole;
    if (whole->kind->begin(core, &whole->row, &change->error))
        whole->row.id = store_add_sliced_change(core->db, &whole->row);
}

static void settle_beginning(Core *core, Change *change)
{
    SlicedChange *whole = ((Slice *)change)->whole;
    if (change->error) {
        answer(whole, change->error);
        sliced_change_free(whole);
        return;
    }
    g_queue_push_tail(&core->slicer->changes, whole);
    park_next_slice(core);
}

void slices_begin(Core *core, const SliceKind *kind, const char *argument, GBytes *runs, CoreDone done, void *data)
{
    SlicedChange *whole = g_new(SlicedChange, 1);
    *whole = (SlicedChange){
        .row = {.kind = g_strdup(kind->name), .argument = g_strdup(argument), .next_run = 1, .runs = g_bytes_ref(runs)},
        .kind = kind,
        .done = done,
        .data = data,
    };
    Slice *beginning = g_new(Slice, 1);
    *beginning = (Slice){{apply_beginning, settle_beginning, .rewind = change_needs_no_rewinding}, whole};
    change_park(core, &beginning->change);
}

static const SliceKind *find_kind(const SliceKind *const *kinds, const char *name)
{
    while (*kinds && g_strcmp0((*kinds)->name, name) != 0)
        kinds++;
    return *kinds;
}

bool slices_load(Core *core, const SliceKind *const *kinds, GError **error)
{
    SlicedChangeRow row = {0};
    while (store_sliced_change_after(core->db, row.id, &row)) {
        SlicedChange *whole = g_new(SlicedChange, 1);
        *whole = (SlicedChange){row, find_kind(kinds, row.kind)};
        g_queue_push_tail(&core->slicer->changes, whole);
        if (!whole->kind)
            return fail(error, ERROR_FAILED,
                        "%s has an unfinished \"%s\", which a newer gradefs began. Upgrade gradefs.",
                        core->settings->state, row.kind);
        g_message("Finishing a %s that was cut short.", row.kind);
    }
    if (!core_check(core, error))
        return false;
    park_next_slice(core);
    return true;
}
