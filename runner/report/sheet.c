/* The formats of `gradefs judge`. */
#include "runner/report/sheet.h"

#include <stdio.h>

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/report/brief.h"
#include "runner/report/table.h"

struct Sheet {
    SheetFormat format;
    mpq_srcptr max_score;
    char *out_of;
    Table *table;
    guint rows, verdicts[VERDICT_COUNT], ungraded;
};

Sheet *sheet_new(SheetFormat format, mpq_srcptr max_score, bool colour)
{
    Sheet *sheet = g_new(Sheet, 1);
    *sheet = (Sheet){format, max_score, fraction_decimal(max_score), table_new("lllrrrl", colour)};
    static const char *const HEADINGS[] = {"FILE", "LANGUAGE", "VERDICT", "POINTS", "SLOWEST", "MEMORY", "WHY"};
    for (size_t i = 0; i < G_N_ELEMENTS(HEADINGS); i++)
        table_add(sheet->table, "%s", HEADINGS[i]);
    table_end_row(sheet->table);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    table_free(sheet->table);
    g_free(sheet->out_of);
    g_free(sheet);
}

static double number_member(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static char *points_text(const Sheet *sheet, const json_t *result, size_t places)
{
    g_auto(Fraction) points;
    mpq_init(points);
    result_score(result, points);
    mpq_mul(points, points, sheet->max_score);
    return fraction_places(points, places);
}

static char *explanation(const PageRow *row)
{
    return row->result ? brief_result(row->result) : g_strdup(row->note);
}

static void add_to_table(Sheet *sheet, const PageRow *row)
{
    Table *table = sheet->table;
    table_add(table, "%s", row->name);
    table_add(table, "%s", row->language ?: "-");
    if (row->result) {
        Verdict verdict = result_verdict(row->result);
        g_autofree char *points = points_text(sheet, row->result, 2);
        table_add_coloured(table, verdict, verdict_name(verdict));
        table_add(table, "%s/%s", points, sheet->out_of);
    } else {
        table_add(table, "-");
        table_add(table, "-");
    }
    if (json_array_size(json_object_get(row->result, "groups")) > 0) {
        table_add(table, "%.3f s", result_slowest(row->result));
        table_add(table, "%.1f MiB", number_member(row->result, "memory") / MIB);
    } else {
        table_add(table, "-");
        table_add(table, "-");
    }
    g_autofree char *why = explanation(row);
    table_add(table, "%s", why);
    table_end_row(table);
}

static void print_report(Sheet *sheet, const PageRow *row)
{
    g_autofree char *name = text_visible(row->name, -1);
    g_autofree char *text = row->result ? result_report(row->result) : text_visible(row->note, -1);
    if (row->result && sheet->format == SHEET_BARE_REPORT) {
        fputs(text, stdout);
        return;
    }
    printf(row->result ? "%s%s: %s" : "%s%s: not graded. %s\n", sheet->rows > 0 ? "\n" : "", name, text);
}

static void print_csv(Sheet *sheet, const PageRow *row)
{
    if (sheet->rows == 0)
        puts("name,language,verdict,score,points,max_score,time,memory,note");
    g_autoptr(GString) line = g_string_new(NULL);
    text_append_csv(line, row->name);
    text_append_csv(g_string_append_c(line, ','), row->language ?: "");
    if (row->result) {
        g_auto(Fraction) score;
        mpq_init(score);
        result_score(row->result, score);
        g_autofree char *share = fraction_decimal(score);
        g_autofree char *points = points_text(sheet, row->result, 6);
        g_string_append_printf(line, ",%s,%s,%s,%s,%.3f,%.0f,", verdict_name(result_verdict(row->result)), share,
                               points, sheet->out_of, number_member(row->result, "time"),
                               number_member(row->result, "memory"));
    } else {
        g_string_append_printf(line, ",,,,%s,,,", sheet->out_of);
    }
    g_autofree char *why = explanation(row);
    text_append_csv(line, why);
    puts(line->str);
}

static void print_json(Sheet *sheet, const PageRow *row)
{
    g_autoptr(json_t) object = json_pack("{so ss?}", "name", json_text(row->name, -1), "language", row->language);
    if (row->result)
        json_object_update(object, (json_t *)row->result);
    else
        json_object_update_new(object, json_pack("{sn sn so}", "verdict", "score", "error", json_text(row->note, -1)));
    g_autofree char *line = json_print(object);
    puts(line);
}

void sheet_add(Sheet *sheet, const PageRow *row)
{
    static void (*const ADD[])(Sheet *, const PageRow *) = {[SHEET_TABLE] = add_to_table,
                                                            [SHEET_REPORTS] = print_report,
                                                            [SHEET_BARE_REPORT] = print_report,
                                                            [SHEET_CSV] = print_csv,
                                                            [SHEET_JSON] = print_json};
    ADD[sheet->format](sheet, row);
    sheet->rows++;
    (*(row->result ? &sheet->verdicts[result_verdict(row->result)] : &sheet->ungraded))++;
}

/* "40 files: 31 AC, 8 WA, 1 not graded" */
static void print_totals(const Sheet *sheet)
{
    printf("\n%u files", sheet->rows);
    const char *separator = ":";
    for (int verdict = VERDICT_AC; verdict >= 0; verdict--) {
        if (sheet->verdicts[verdict] > 0) {
            printf("%s %u %s", separator, sheet->verdicts[verdict], verdict_name(verdict));
            separator = ",";
        }
    }
    if (sheet->ungraded > 0)
        printf("%s %u not graded", separator, sheet->ungraded);
    putchar('\n');
}

void sheet_finish(Sheet *sheet)
{
    if (sheet->format != SHEET_TABLE)
        return;
    g_autofree char *text = table_text(sheet->table);
    fputs(text, stdout);
    if (sheet->rows > 1)
        print_totals(sheet);
}
