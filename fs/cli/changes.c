/* gradefs changes */
#include "grader/audit/changes.h"

#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "grader/base/text.h"
#include "grader/score/fraction.h"
#include "runner/report/table.h"

static const char *const COLUMNS[] = {"run_id",      "owner",     "name",    "user",  "contest", "problem",
                                      "old_verdict", "old_score", "verdict", "score", "time"};

static char *field(const json_t *change, const char *key)
{
    const json_t *value = json_object_get(change, key);
    if (!json_is_number(value))
        return g_strdup(json_is_string(value) ? json_string_value(value) : "");
    g_auto(Fraction) number;
    mpq_init(number);
    fraction_from_json(number, value);
    return fraction_decimal(number);
}

/* With a `change` of NULL, the header. */
static void print_csv(const json_t *change)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++) {
        g_autofree char *text = change ? field(change, COLUMNS[i]) : g_strdup(COLUMNS[i]);
        text_append_csv(row, text);
        g_string_append_c(row, i + 1 < G_N_ELEMENTS(COLUMNS) ? ',' : '\n');
    }
    fputs(row->str, stdout);
}

static void print_json(const json_t *change)
{
    g_autofree char *line = json_print(change);
    puts(line);
}

static void add_result(Table *table, const json_t *change, const char *verdict_key, const char *score_key)
{
    g_autofree char *name = field(change, verdict_key), *score = field(change, score_key);
    g_autofree char *text = g_strconcat(name, " ", score, NULL);
    Verdict verdict = VERDICT_JE;
    verdict_parse(name, &verdict);
    table_add_coloured(table, verdict, text);
}

static void print_table(const json_t *changes)
{
    static const char *const HEADINGS[] = {"Run", "Name", "Before", "After", "User"};
    g_autoptr(Table) table = table_new("r", cli_has_colour(STDOUT_FILENO));
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(table, "%s", HEADINGS[i]);
    table_end_row(table);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        g_autofree char *id = field(change, "run_id"), *name = field(change, "name");
        g_autofree char *owner = field(change, "owner"), *user = field(change, "user");
        table_add(table, "%s", id);
        table_add(table, "%s%s%s", owner, *owner ? "/" : "", name);
        add_result(table, change, "old_verdict", "old_score");
        add_result(table, change, "verdict", "score");
        if (*user)
            table_add(table, "%s", user);
        table_end_row(table);
    }
    g_autofree char *text = table_text(table);
    fputs(text, stdout);
}

static void print_changes(const json_t *changes, bool json, bool csv)
{
    if (csv)
        print_csv(NULL);
    for (size_t i = 0; (json || csv) && i < json_array_size(changes); i++)
        (csv ? print_csv : print_json)(json_array_get(changes, i));
    if (!json_array_size(changes))
        g_message("No verdict or score has changed.");
    else if (!json && !csv)
        print_table(changes);
}

int cmd_changes(int argc, char **argv)
{
    gboolean json = FALSE, csv = FALSE, all = FALSE;
    g_autofree char *problem = NULL;
    const GOptionEntry options[] = {
        {"problem", 0, 0, G_OPTION_ARG_FILENAME, &problem, "Only the runs of this problem", "ALIAS"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Also what earlier rejudges changed"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object per change"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print a table for a spreadsheet"},
        {NULL},
    };
    const Usage usage = {"[MNT | STATE]",
                         "Lists the runs whose verdict or score their latest rejudge changed. It reads a mount or a "
                         "state folder\n(default: the configured one).",
                         "echo problem=sum > /tmp/g/queue/rejudge\n  gradefs changes /tmp/g --problem sum",
                         0,
                         1,
                         options};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (settings && json && csv)
        fail(&error, ERROR_USAGE, "Give either --json or --csv.");
    if (error)
        return cli_fail(error);
    gint64 pending = 0;
    g_autoptr(json_t) changes = changes_list(argc > 1 ? argv[1] : settings->state, problem, all, &pending, &error);
    if (!changes)
        return cli_fail(error);
    print_changes(changes, json, csv);
    if (pending)
        g_warning("Runs still being rejudged: %" G_GINT64_FORMAT ". Ask again when they are final.", pending);
    return 0;
}
