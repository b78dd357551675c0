/* The commands that grade nothing: scan, ledger and commit. */
#include "runner/batch/batch.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/store/atomic.h"
#include "runner/batch/event.h"
#include "runner/batch/lines.h"
#include "runner/batch/record.h"

/* What a book holds: all of its lines, or those of one run id. */
typedef struct {
    const char *run_id;
    json_int_t lines, ok, failed;
    json_t *last;
} BookSurvey;

static void survey_clear(BookSurvey *survey)
{
    json_decref(survey->last);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BookSurvey, survey_clear)

WorkFolder *batch_open(const char *folder, const Settings *settings, GError **error)
{
    g_autoptr(WorkFolder) work = work_open(folder, settings, error);
    if (!work || !record_recover(work, error))
        return NULL;
    work_warn_of_strays(work);
    return g_steal_pointer(&work);
}

static bool scan_line(const Line *line, void *data, GError **error)
{
    Sum *sum = data;
    g_auto(ShardEvent) event;
    event_init(&event);
    if (!event_parse(&event, line->object, error))
        return false;
    sum->events++;
    if (event.is_mark)
        mpq_add(sum->amount, sum->amount, event.points);
    return true;
}

json_t *batch_scan(const WorkFolder *work, const BatchOrder *order, GError **error)
{
    g_auto(GStrv) shards = work_shards(work, error);
    if (!shards)
        return NULL;
    json_t *names = json_array();
    g_autoptr(json_t) answer = json_pack("{so}", "shards", names);
    g_auto(Sum) sum;
    sum_init(&sum);
    for (char **shard = shards; *shard; shard++) {
        g_autofree char *path = work_shard_path(work, *shard);
        if (!lines_read(path, work->settings->max_request, scan_line, &sum, error))
            return NULL;
        json_array_append_new(names, json_string(*shard));
    }
    sum_write(&sum, answer);
    return g_steal_pointer(&answer);
}

static bool member_is(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(exact_string(json_object_get(object, key)), text) == 0;
}

static bool survey_line(const Line *line, void *data, GError **error)
{
    BookSurvey *survey = data;
    survey->lines++;
    survey->ok += member_is(line->object, "status", "ok");
    survey->failed += member_is(line->object, "status", "failed");
    if (!survey->run_id || member_is(line->object, "run_id", survey->run_id)) {
        json_decref(survey->last);
        survey->last = json_incref(line->object);
    }
    return true;
}

json_t *batch_ledger(const WorkFolder *work, const BatchOrder *order, GError **error)
{
    g_auto(BookSurvey) runs = {0};
    if (!book_read(work->ledger, survey_line, &runs, error))
        return NULL;
    return json_pack("{sI sI sI sO?}", "runs", runs.lines, "ok", runs.ok, "failed", runs.failed, "last", runs.last);
}

static bool read_total(const WorkFolder *work, Sum *sum, GError **error)
{
    if (!g_file_test(work->total, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_NOT_FOUND, "There is no %s to commit. `gradefs batch run` writes it.", work->total);
    g_autoptr(GBytes) bytes = file_read(work->total, G_MAXINT64, error);
    if (!bytes)
        return false;
    size_t size = g_bytes_get_size(bytes);
    const char *text = text_skip_bom(g_bytes_get_data(bytes, NULL), &size);
    g_autoptr(json_t) total = exact_parse(text, size, "", NULL);
    if (!sum_add(sum, total))
        return fail(error, ERROR_INVALID, "%s is damaged. `gradefs batch run --resume` writes it again.", work->total);
    return true;
}

static bool check_run(const WorkFolder *work, const char *run_id, GError **error)
{
    g_auto(BookSurvey) runs = {.run_id = run_id};
    if (!book_read(work->ledger, survey_line, &runs, error))
        return false;
    if (member_is(runs.last, "status", "failed"))
        return fail(error, ERROR_INVALID,
                    "The run \"%s\" failed, so %s is not its total. Finish it with `gradefs batch run --resume` first.",
                    run_id, work->total);
    if (!runs.last)
        g_warning("%s has no run \"%s\". A commit under a new name counts the total again.", work->ledger, run_id);
    return true;
}

json_t *batch_commit(const WorkFolder *work, const BatchOrder *order, GError **error)
{
    g_auto(BookSurvey) book = {.run_id = order->run_id};
    g_auto(Sum) total;
    sum_init(&total);
    if (!check_run(work, order->run_id, error) || !read_total(work, &total, error))
        return NULL;
    if (!book_read(work->daily, survey_line, &book, error))
        return NULL;
    g_autoptr(json_t) line = json_pack("{ss}", "run_id", order->run_id);
    sum_write(&total, line);
    if (book.last && !(json_equal(json_object_get(line, "events"), json_object_get(book.last, "events")) &&
                       json_equal(json_object_get(line, "amount"), json_object_get(book.last, "amount"))))
        g_warning("The book has \"%s\" with another total than %s has now, and keeps it. To record the new total, "
                  "run and commit under a new run id.",
                  order->run_id, work->total);
    if (!book.last && !book_append(work->daily, line, error))
        return NULL;
    /* The commit that wrote the line may have been killed before it synced. */
    if (book.last && (!atomic_sync(work->daily, error) || !atomic_sync(work->out, error)))
        return NULL;
    return json_pack("{sb ss sI}", "appended", !book.last, "run_id", order->run_id, "lines", book.lines + !book.last);
}
