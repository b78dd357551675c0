/* The record of one run. */
#include "runner/batch/record.h"

#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/batch/lines.h"

struct Record {
    const WorkFolder *work;
    json_t *state; /* the trail's lines, each laid over those before it */
    json_t *done;
    Sum sum; /* of `done` */
};

static Record *record_new(const WorkFolder *work)
{
    Record *record = g_new(Record, 1);
    *record = (Record){.work = work, .state = json_object(), .done = json_array()};
    sum_init(&record->sum);
    return record;
}

void record_free(Record *record)
{
    json_decref(record->state);
    json_decref(record->done);
    sum_clear(&record->sum);
    g_free(record);
}

static json_t *now(void)
{
    g_autofree char *text = timestamp_text(g_get_real_time());
    return json_string(text);
}

static void apply(Record *record, json_t *step)
{
    const json_t *finished = json_object_get(step, "finished");
    if (finished && sum_add(&record->sum, finished))
        json_array_append(record->done, json_object_get(finished, "shard"));
    json_object_update(record->state, step);
}

Record *record_begin(const WorkFolder *work, const char *run_id, const char *const *shards, GError **error)
{
    g_autoptr(Record) record = record_new(work);
    g_autoptr(json_t) time = now();
    g_autoptr(json_t) step = json_pack("{ss sO sO si ss?}", "run_id", run_id, "started_at", time, "at", time,
                                       "shards_total", g_strv_length((GStrv)shards), "shard", shards[0]);
    apply(record, step);
    return book_append(work->trail, step, error) ? g_steal_pointer(&record) : NULL;
}

bool record_advance(Record *record, const json_t *finished, const char *next, GError **error)
{
    g_autoptr(json_t) step = json_pack("{so ss? sO*}", "at", now(), "shard", next, "finished", finished);
    apply(record, step);
    /* A kill between the last part and the ledger's line counts against the last shard. */
    return !next || book_append(record->work->trail, step, error);
}

json_t *record_done(const Record *record)
{
    return record->done;
}

static json_t *line_new(const Record *record, const char *status, json_t *ended_at, json_t *shards, const Sum *sum)
{
    const json_t *state = record->state;
    json_t *line = json_pack("{sO? sO? sO? ss sO? sO}", "run_id", json_object_get(state, "run_id"), "started_at",
                             json_object_get(state, "started_at"), "ended_at", ended_at, "status", status,
                             "shards_total", json_object_get(state, "shards_total"), "shards_done", shards);
    sum_write(sum, line);
    return line;
}

static bool remove_trail(const WorkFolder *work, GError **error)
{
    if (unlink(work->trail) != 0)
        return fail_errno(error, "Cannot remove %s", work->trail);
    return true;
}

static bool end_with(const Record *record, const json_t *line, GError **error)
{
    return book_append(record->work->ledger, line, error) && remove_trail(record->work, error);
}

json_t *record_succeed(Record *record, json_t *shards, const Sum *total, GError **error)
{
    g_autoptr(json_t) time = now();
    g_autoptr(json_t) line = line_new(record, "ok", time, shards, total);
    return end_with(record, line, error) ? g_steal_pointer(&line) : NULL;
}

static bool fail_at(const Record *record, json_t *ended_at, const char *reason, GError **error)
{
    g_autoptr(json_t) line = line_new(record, "failed", ended_at, record->done, &record->sum);
    json_object_update_new(line, json_pack("{sO? so}", "failed_shard", json_object_get(record->state, "shard"),
                                           "reason", json_text(reason, -1)));
    return end_with(record, line, error);
}

bool record_fail(Record *record, const char *reason, GError **error)
{
    g_autoptr(json_t) time = now();
    return fail_at(record, time, reason, error);
}

static bool replay(const Line *line, void *record, GError **error)
{
    apply(record, line->object);
    return true;
}

static bool note_if_recorded(const Line *line, void *data, GError **error)
{
    json_t *state = ((Record *)data)->state;
    if (json_equal(json_object_get(line->object, "run_id"), json_object_get(state, "run_id")) &&
        json_equal(json_object_get(line->object, "started_at"), json_object_get(state, "started_at")))
        json_object_set_new(state, "recorded", json_true());
    return true;
}

bool record_recover(const WorkFolder *work, GError **error)
{
    if (!g_file_test(work->trail, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Record) record = record_new(work);
    if (!book_read(work->trail, replay, record, error) || !book_read(work->ledger, note_if_recorded, record, error))
        return false;
    const char *run_id = exact_string(json_object_get(record->state, "run_id"));
    if (!run_id || json_object_get(record->state, "recorded"))
        return remove_trail(work, error);
    g_warning("The run \"%s\" was killed, and is now recorded as failed. --resume carries on from its parts.", run_id);
    return fail_at(record, json_object_get(record->state, "at"), "The run was killed.", error);
}
