/* Laying out the view: totals at the top, then the runners, then the latest results. */
#include "fs/top/frame.h"

#include "runner/report/table.h"

#define PLAIN_RESULTS 20

/* The chart gets the columns that the label and figure before it leave. */
#define BEFORE_CHART 32

static const char *const LEVELS[] = {"high", "normal", "low", "ephemeral"};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static long long number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static char *length_text(gint64 microseconds)
{
    gint64 seconds = MAX(0, microseconds) / G_USEC_PER_SEC;
    if (seconds >= 3600)
        return g_strdup_printf("%dh%02dm", (int)(seconds / 3600), (int)(seconds / 60 % 60));
    return g_strdup_printf("%dm%02ds", (int)(seconds / 60), (int)(seconds % 60));
}

static char *time_since(const json_t *object, const char *key)
{
    return length_text(g_get_real_time() - member_time(object, key));
}

/* Takes the table. */
static void append_table(GString *out, Table *table)
{
    g_autofree char *text = table_text(table);
    g_string_append(out, text);
    table_free(table);
}

static void add_headings(Table *table, const char *headings)
{
    g_auto(GStrv) words = g_strsplit(headings, " ", -1);
    for (char **word = words; *word; word++)
        table_add(table, "%s", *word);
    table_end_row(table);
}

/* Takes the text. */
static void add_fact(Table *table, const char *label, char *text)
{
    table_add(table, "%s", label);
    table_add(table, "%s", text);
    table_end_row(table);
    g_free(text);
}

static void add_alarm(Table *table, const char *text)
{
    table_add_coloured(table, VERDICT_JE, "Trouble");
    table_add(table, "%s", text);
    table_end_row(table);
}

static char *queue_text(const json_t *queue)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%lld waiting", number_of(queue, "run_queue_length"));
    for (size_t i = 0; i < G_N_ELEMENTS(LEVELS); i++)
        g_string_append_printf(text, "%s %lld %s", i ? "," : ":",
                               number_of(json_object_get(queue, "levels"), LEVELS[i]), LEVELS[i]);
    return g_string_free(text, FALSE);
}

/* The chart has a column for each second, the newest on the right. */
static char *throughput_text(const Frame *frame, const Summary *summary)
{
    static const char *const BARS[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    gint64 now = g_get_real_time(), second = now / G_USEC_PER_SEC;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT " a minute", summary_per_minute(summary, now));
    int width = MIN(frame->columns - BEFORE_CHART, SUMMARY_SECONDS), peak = 1, top = G_N_ELEMENTS(BARS) - 1;
    for (int ago = 0; ago < width; ago++)
        peak = MAX(peak, summary_count(summary, second - ago));
    for (int ago = width - 1; ago >= 0; ago--)
        g_string_append_printf(text, "%s%s", ago == width - 1 ? "  " : "",
                               BARS[(summary_count(summary, second - ago) * top + peak - 1) / peak]);
    return g_string_free(text, FALSE);
}

static char *totals_text(const json_t *totals)
{
    GString *text = g_string_new(NULL);
    for (Verdict verdict = VERDICT_OK; verdict-- > 0;) {
        long long count = number_of(totals, verdict_name(verdict));
        if (count)
            g_string_append_printf(text, "%s%lld %s", text->len ? ", " : "", count, verdict_name(verdict));
    }
    return g_string_free(text->len ? text : g_string_assign(text, "none yet"), FALSE);
}

static void add_alarms(Table *table, const Frame *frame, const json_t *status)
{
    if (frame->trouble)
        add_alarm(table, frame->trouble);
    if (*text_of(status, "store_error"))
        add_alarm(table, text_of(status, "store_error"));
    if (*text_of(json_object_get(status, "replica"), "error"))
        add_alarm(table, text_of(json_object_get(status, "replica"), "error"));
    json_t *stranded = json_object_get(json_object_get(status, "queue"), "no_runner");
    g_autoptr(GString) text = g_string_new(NULL);
    for (void *at = json_object_iter(stranded); at; at = json_object_iter_next(stranded, at))
        g_string_append_printf(text, "%s %lld in %s", text->len ? "," : "No runner can take",
                               json_integer_value(json_object_iter_value(at)), json_object_iter_key(at));
    if (text->len)
        add_alarm(table, text->str);
}

static char *replica_text(const json_t *replica)
{
    double lag = json_number_value(json_object_get(replica, "lag_seconds"));
    if (lag <= 0 && !number_of(replica, "lag_lines"))
        return g_strdup_printf("up to date, at line %lld", number_of(replica, "seq"));
    g_autofree char *length = lag < 60 ? g_strdup_printf("%.1fs", lag) : length_text((gint64)lag * G_USEC_PER_SEC);
    long long lines = number_of(replica, "lag_lines");
    return g_strdup_printf("%s and %lld line%s behind", length, lines, lines == 1 ? "" : "s");
}

static const char *runs_word(const json_t *counts)
{
    return number_of(counts, "runs") == 1 ? "run" : "runs";
}

static char *clock_text(const json_t *contest)
{
    bool is_pending = g_str_equal(text_of(contest, "state"), "pending");
    gint64 left = member_time(contest, is_pending ? "start" : "end") - g_get_real_time();
    g_autofree char *length = length_text(left);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", text_of(contest, "id"), text_of(contest, "state"));
    if (left > 0)
        g_string_append_printf(text, ", %s in %s", is_pending ? "starts" : "ends", length);
    g_string_append_printf(text, ", %lld %s", number_of(contest, "runs"), runs_word(contest));
    return g_string_free(text, FALSE);
}

static void add_contests(Table *table, const json_t *contests)
{
    for (size_t i = 0; i < json_array_size(contests); i++) {
        const json_t *contest = json_array_get(contests, i);
        add_fact(table, "Contest", clock_text(contest));
        if (*text_of(contest, "leaders"))
            add_fact(table, "Leaders", g_strdup(text_of(contest, "leaders")));
    }
}

static void append_totals(GString *out, const Frame *frame, const Summary *summary)
{
    const json_t *status = summary->status, *queue = json_object_get(status, "queue");
    g_autofree char *age = time_since(status, "started_at");
    Table *table = table_new("", frame->colour);
    add_fact(table, "gradefs",
             g_strdup_printf("up %s, %lld %s, at %s%s", age, number_of(status, "runs"), runs_word(status), frame->place,
                             frame->rows ? "  (q quits)" : ""));
    add_alarms(table, frame, status);
    add_fact(table, "Queue", queue_text(queue));
    add_fact(table, "Runners",
             g_strdup_printf("%zu registered: %zu grading, %lld asking for work",
                             json_array_size(json_object_get(queue, "runners")),
                             json_array_size(json_object_get(queue, "running")),
                             number_of(queue, "runner_queue_length")));
    add_fact(table, "Throughput", throughput_text(frame, summary));
    add_fact(table, "Verdicts", totals_text(json_object_get(status, "verdicts")));
    if (json_object_get(status, "replica"))
        add_fact(table, "Replica", replica_text(json_object_get(status, "replica")));
    add_contests(table, json_object_get(status, "contests"));
    append_table(out, table);
}

/* Every claim, and then every runner that has none, as an object with only a name. */
static json_t *runner_rows(const json_t *queue)
{
    json_t *rows = json_array(), *names = json_object_get(queue, "runners");
    json_array_extend(rows, json_object_get(queue, "running"));
    g_autoptr(GHashTable) busy = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_hash_table_add(busy, (void *)text_of(json_array_get(rows, i), "name"));
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!g_hash_table_contains(busy, json_string_value(json_array_get(names, i)) ?: ""))
            json_array_append_new(rows, json_pack("{sO}", "name", json_array_get(names, i)));
    return rows;
}

/* The staff's own runs in a contest have an owner that ends in a slash. */
static void add_name(Table *table, const json_t *row, const char *key)
{
    const char *owner = text_of(row, "owner");
    table_add(table, "%s%s%s", owner, *owner && !g_str_has_suffix(owner, "/") ? "/" : "", text_of(row, key));
}

static void add_runner(Table *table, const json_t *row)
{
    table_add(table, "%s", text_of(row, "name"));
    if (json_object_get(row, "claim")) {
        g_autofree char *age = time_since(row, "started_at");
        table_add(table, "%.12s", text_of(row, "claim"));
        table_add(table, "%s", age);
        table_add(table, "%lld", number_of(row, "cases_done"));
        add_name(table, row, "run_name");
    } else {
        table_add(table, "idle");
    }
    table_end_row(table);
}

static void append_runners(GString *out, const Summary *summary, size_t room)
{
    g_autoptr(json_t) rows = runner_rows(json_object_get(summary->status, "queue"));
    size_t count = json_array_size(rows), shown = count > room ? room - 1 : count;
    if (!count)
        return;
    Table *table = table_new("lrrr", false);
    add_headings(table, "RUNNER CLAIM FOR CASES NAME");
    for (size_t i = 0; i < shown; i++)
        add_runner(table, json_array_get(rows, i));
    append_table(g_string_append_c(out, '\n'), table);
    if (shown < count)
        g_string_append_printf(out, "and %zu more\n", count - shown);
}

static void add_result(Table *table, const json_t *line)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(member_time(line, "time") / G_USEC_PER_SEC);
    bool today = g_get_real_time() - member_time(line, "time") < G_TIME_SPAN_DAY;
    g_autofree char *clock = time ? g_date_time_format(time, today ? "%T" : "%F") : NULL;
    Verdict verdict = VERDICT_JE;
    verdict_parse(text_of(line, "verdict"), &verdict);
    table_add(table, "%s", clock ?: "");
    table_add(table, "%lld", number_of(line, "run_id"));
    table_add_coloured(table, verdict, verdict_name(verdict));
    table_add(table, "%.3g", json_number_value(json_object_get(line, "score")));
    add_name(table, line, "name");
    table_end_row(table);
}

static void append_results(GString *out, const Frame *frame, const Summary *summary, int room)
{
    size_t count = json_array_size(summary->results);
    if (!count || room <= 0)
        return;
    Table *table = table_new("lrlr", frame->colour);
    add_headings(table, "TIME RUN VERDICT SCORE NAME");
    for (; count > 0 && room > 0; room--)
        add_result(table, json_array_get(summary->results, --count));
    append_table(g_string_append_c(out, '\n'), table);
}

/* For the rows of one more table, which starts with a blank line and its headings. */
static int rows_left(const Frame *frame, const GString *out)
{
    int left = frame->rows - 2;
    for (const char *c = out->str; *c; c++)
        left -= *c == '\n';
    return left;
}

char *frame_text(const Frame *frame, const Summary *summary)
{
    GString *out = g_string_new(NULL);
    append_totals(out, frame, summary);
    append_runners(out, summary, frame->rows ? (size_t)MAX(2, rows_left(frame, out) / 2) : G_MAXSIZE);
    append_results(out, frame, summary, frame->rows ? rows_left(frame, out) : PLAIN_RESULTS);
    return g_string_free(out, FALSE);
}
