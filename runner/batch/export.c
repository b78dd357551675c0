/* Every part's results and marks as CSV. */
#include "grader/base/text.h"
#include "runner/batch/batch.h"
#include "runner/batch/part.h"

static const char *const COLUMNS[] = {"shard", "id",     "problem",   "language", "verdict",
                                      "score", "amount", "max_score", "time",     "memory"};

typedef struct {
    FILE *out;
    const char *shard;
} CsvExport;

static void append_cell(GString *line, const json_t *value)
{
    if (exact_digits(value)) {
        g_string_append(line, exact_digits(value));
    } else if (exact_string(value)) {
        text_append_csv(line, exact_string(value));
    } else if (value) {
        g_autoptr(GString) text = g_string_new(NULL);
        exact_print(text, value);
        text_append_csv(line, text->str);
    }
}

static bool print_row(const char *text, size_t size, void *data, GError **error)
{
    const CsvExport *export = data;
    g_autoptr(json_t) row = exact_parse(text, size, "One of its rows", error);
    if (!row)
        return false;
    json_object_set_new(row, "shard", json_string(export->shard));
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        append_cell(g_string_append(line, i ? "," : ""), json_object_get(row, COLUMNS[i]));
    fprintf(export->out, "%s\n", line->str);
    return true;
}

bool batch_export(const WorkFolder *work, FILE *out, GError **error)
{
    g_auto(GStrv) shards = work_parts(work, error);
    if (!shards)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        fprintf(out, "%s%c", COLUMNS[i], i + 1 < G_N_ELEMENTS(COLUMNS) ? ',' : '\n');
    g_auto(Sum) sum;
    sum_init(&sum);
    for (char **shard = shards; *shard; shard++) {
        g_autoptr(json_t) part = part_read(work, *shard, &sum, print_row, &(CsvExport){out, *shard}, error);
        if (!part)
            return false;
    }
    return true;
}
