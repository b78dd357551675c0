/* Parts, and their total. */
#include "runner/batch/part.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/score/result.h"
#include "grader/store/atomic.h"

/* What a submission's row takes from its details.json. */
static const char *const COPIED[] = {"time", "memory", "compile_error"};

ShardPart *part_new(const char *shard)
{
    ShardPart *part = g_new(ShardPart, 1);
    *part = (ShardPart){
        .shard = g_strdup(shard), .marks = g_string_new(NULL), .results = g_ptr_array_new_with_free_func(g_free)};
    sum_init(&part->sum);
    return part;
}

void part_free(ShardPart *part)
{
    g_free(part->shard);
    json_decref(part->origin);
    sum_clear(&part->sum);
    g_string_free(part->marks, TRUE);
    g_ptr_array_unref(part->results);
    g_free(part);
}

static json_t *row_new(const ShardEvent *event)
{
    return json_pack("{sO* ss*}", "id", event->id, "problem", event->problem);
}

static void count_row(ShardPart *part, json_t *row, const mpq_t amount)
{
    part->sum.events++;
    mpq_add(part->sum.amount, part->sum.amount, amount);
    exact_set(row, "amount", amount);
}

void part_add_mark(ShardPart *part, const ShardEvent *event)
{
    g_autoptr(json_t) row = row_new(event);
    count_row(part, row, event->points);
    exact_print(g_string_append(part->marks, part->marks->len ? ",\n" : "\n"), row);
}

PartEntry *entry_new(ShardPart *part, const ShardEvent *event, const char *language)
{
    PartEntry *entry = g_new(PartEntry, 1);
    *entry = (PartEntry){.part = part, .index = part->results->len, .row = row_new(event)};
    json_object_set_new(entry->row, "language", json_string(language));
    mpq_init(entry->max_score);
    mpq_set(entry->max_score, event->points);
    g_ptr_array_add(part->results, NULL);
    return entry;
}

/* The first case that has the run's verdict, or else the first that is not AC. */
static json_t *telling_case(const json_t *result)
{
    json_t *first = NULL;
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        json_t *one = cases->pdata[i];
        if (result_verdict(one) == VERDICT_AC)
            continue;
        if (result_verdict(one) == result_verdict(result))
            return one;
        first = first ?: one;
    }
    return first;
}

void entry_settle(PartEntry *entry, const json_t *result, bool whole)
{
    g_auto(Fraction) score, amount;
    mpq_inits(score, amount, NULL);
    result_score(result, score);
    mpq_mul(amount, score, entry->max_score);
    json_t *row = entry->row, *failed = telling_case(result);
    json_object_set(row, "verdict", json_object_get(result, "verdict"));
    exact_set(row, "score", score);
    count_row(entry->part, row, amount);
    exact_set(row, "max_score", entry->max_score);
    for (size_t i = 0; i < G_N_ELEMENTS(COPIED); i++)
        if (json_object_get(result, COPIED[i]))
            json_object_set(row, COPIED[i], json_object_get(result, COPIED[i]));
    if (whole)
        json_object_set(row, "details", (json_t *)result);
    else if (failed)
        json_object_set(row, "failed_case", failed);
    g_autoptr(GString) text = g_string_new(NULL);
    exact_print(text, row);
    entry->part->results->pdata[entry->index] = g_strdup(text->str);
}

void entry_free(PartEntry *entry)
{
    json_decref(entry->row);
    mpq_clear(entry->max_score);
    g_free(entry);
}

json_t *part_summary(const ShardPart *part)
{
    json_t *summary = json_pack("{ss}", "shard", part->shard);
    sum_write(&part->sum, summary);
    return summary;
}

char *part_stage(const ShardPart *part, const char *path, GError **error)
{
    g_autoptr(json_t) head = part_summary(part);
    json_object_set(head, "origin", part->origin);
    g_autoptr(GString) text = g_string_new(NULL);
    exact_print(text, head);
    g_string_append(g_string_truncate(text, text->len - 1), ",\n\"results\":[");
    for (guint i = 0; i < part->results->len; i++)
        g_string_append(g_string_append(text, i ? ",\n" : "\n"), part->results->pdata[i]);
    g_string_append(text, "],\n\"marks\":[");
    g_string_append(g_string_append(text, part->marks->str), "]}\n");
    return atomic_stage(path, text->str, text->len, 0666, error);
}

static bool check_part(const json_t *part, const char *shard, Sum *sum, GError **error)
{
    if (g_strcmp0(exact_string(json_object_get(part, "shard")), shard) != 0)
        return fail(error, ERROR_INVALID, "Its \"shard\" is not \"%s\".", shard);
    if (!sum_add(sum, part))
        return fail(error, ERROR_INVALID, "Its \"events\" or \"amount\" is missing or damaged.");
    return true;
}

json_t *part_read(const WorkFolder *work, const char *shard, Sum *sum, ExactVisit visit, void *data, GError **error)
{
    g_autofree char *path = work_part_path(work, shard);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return NULL;
    size_t size = g_mapped_file_get_length(file);
    const char *text = text_skip_bom(g_mapped_file_get_contents(file) ?: "", &size);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) part = exact_parse_outline(text, size, "It", visit, data, &cause);
    if (part && check_part(part, shard, sum, &cause))
        return g_steal_pointer(&part);
    fail(error, ERROR_INVALID, "%s: %s Remove it, and run the batch again with --resume.", path, cause->message);
    return NULL;
}

bool part_write_total(const WorkFolder *work, Sum *sum, GError **error)
{
    g_auto(GStrv) shards = work_parts(work, error);
    if (!shards)
        return false;
    json_t *names = json_array();
    g_autoptr(json_t) total = json_pack("{so}", "shards", names);
    for (char **shard = shards; *shard; shard++) {
        g_autoptr(json_t) part = part_read(work, *shard, sum, NULL, NULL, error);
        if (!part)
            return false;
        json_array_append_new(names, json_string(*shard));
    }
    sum_write(sum, total);
    g_autoptr(GString) text = g_string_new(NULL);
    exact_print(text, total);
    g_string_append_c(text, '\n');
    return atomic_write(work->total, text->str, text->len, 0666, error);
}
