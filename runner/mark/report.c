/* The top of report.html: the distribution, the hardest tests, and who needs a look. The students wait in a spool. */
#include "runner/mark/report.h"

#include <math.h>

#include "grader/contest/marks.h"
#include "runner/mark/report_student.h"

/* One for each tenth, and one for full marks. */
#define BINS 11
#define HARDEST_TESTS 10

static const char STYLE[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--dim:#5d6778;--line:#dde1e8;--paper:#fff;--wash:#f4f6f9;"
    "--full:#1e7a45;--part:#946500;--zero:#c0352c}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--dim:#9aa4b4;--line:#343b48;--paper:#171b22;"
    "--wash:#212731;--full:#5cc68a;--part:#e0b04a;--zero:#f0837a}}\n"
    "body{font:14px/1.45 system-ui,sans-serif;max-width:1150px;margin:24px auto;padding:0 16px;color:var(--ink);"
    "background:var(--paper)}h1{font-size:24px;margin:0}h2{font-size:16px;margin:24px 0 8px}"
    "h3{font-size:15px;margin:12px 0 4px}h4{font:600 12px ui-monospace,monospace;margin:8px 0 2px}"
    "p{margin:0;color:var(--dim)}small{color:var(--dim)}a{color:inherit;font-weight:600}\n"
    ".full{color:var(--full)}.part{color:var(--part)}.zero{color:var(--zero)}.open{color:var(--dim)}\n"
    ".charts{display:flex;flex-wrap:wrap;gap:16px;margin-top:16px}.charts h2{margin-top:0}"
    ".charts>div{flex:1 1 340px;min-width:0;background:var(--wash);border-radius:8px;padding:12px 16px}"
    ".bars{display:flex;gap:4px;align-items:flex-end;height:170px;font-size:12px;text-align:center}"
    ".bars div{flex:1;min-width:0}.bars i{display:block;min-height:1px;background:currentColor;"
    "border-radius:3px 3px 0 0}table{border-collapse:collapse;width:100%}"
    "td{padding:1px 10px 1px 0;overflow-wrap:anywhere;vertical-align:top}.n{text-align:right;white-space:nowrap}"
    ".meter{width:30%}.meter i{display:block;height:10px;margin-top:5px;border-radius:3px;background:var(--zero)}"
    ".look{max-height:45vh;overflow:auto}.look td{border-top:1px solid var(--line);padding:4px 10px 4px 0}.look "
    "td:first-child{width:240px}\n"
    "summary,.head{display:flex;gap:8px;padding:4px 0;font-variant-numeric:tabular-nums}"
    "details{border-top:1px solid var(--line)}summary{cursor:pointer}summary:hover{background:var(--wash)}"
    "summary:before,.head:before{content:'';flex:0 0 12px;color:var(--dim)}summary:before{content:'+'}"
    "[open]>summary:before{content:'\\2212'}.head{color:var(--dim);font-size:12px}"
    ".who{flex:0 1 240px;overflow-wrap:anywhere}summary>i,summary>b,.head>i{flex:0 0 60px;font-style:normal;"
    "text-align:right;overflow:hidden;text-overflow:ellipsis}"
    ".note{flex:1;padding-left:12px;color:var(--dim);font-size:13px;overflow-wrap:anywhere}"
    "@media(max-width:640px){summary,.head{flex-wrap:wrap}.who{flex:1 1 90px}.note{flex-basis:100%}}"
    "details>div{padding:0 0 16px 20px;scroll-margin-top:80px}ul{list-style:none;margin:0;padding:0}"
    "code{font-size:12px;overflow-wrap:anywhere}"
    "pre{margin:0;padding:8px 12px;border-radius:6px;background:var(--wash);font-size:12px;overflow:auto;tab-size:4}\n";

typedef struct {
    const HomeworkExercise *exercise;
    const char *name;
    guint failed, run; /* students */
} TestTally;

struct ClassReport {
    const Marking *marking;
    Spool *students;
    GString *looks;
    GArray *totals; /* of double */
    GArray *tests;  /* of TestTally: every exercise's, in order */
    guint count, to_look_at, absent, bins[BINS];
};

ClassReport *class_report_new(const Marking *marking)
{
    const Homework *homework = marking->homework;
    ClassReport *report = g_new(ClassReport, 1);
    *report = (ClassReport){.marking = marking,
                            .students = spool_new(homework->settings->cache),
                            .looks = g_string_new(NULL),
                            .totals = g_array_new(FALSE, FALSE, sizeof(double)),
                            .tests = g_array_new(FALSE, FALSE, sizeof(TestTally))};
    for (guint i = 0; i < homework->count; i++) {
        const Plan *plan = &homework->exercises[i].problem->plan;
        for (size_t j = 0; j < plan->case_count; j++) {
            TestTally test = {&homework->exercises[i], plan->cases[j].name};
            g_array_append_val(report->tests, test);
        }
    }
    return report;
}

void class_report_free(ClassReport *report)
{
    spool_free(report->students);
    g_string_free(report->looks, TRUE);
    g_array_unref(report->totals);
    g_array_unref(report->tests);
    g_free(report);
}

/* A result that reached the cases has them all, in the plan's order. */
static void count_tests(ClassReport *report, const Scorecard *card)
{
    TestTally *tests = (TestTally *)(void *)report->tests->data;
    for (const ExerciseMark *mark = card->marks; mark < card->marks + card->count; mark++) {
        size_t count = mark->exercise->problem->plan.case_count;
        g_autoptr(GPtrArray) cases = result_cases(mark->result);
        for (size_t i = 0; cases->len == count && i < count; i++) {
            tests[i].run++;
            tests[i].failed += result_verdict(cases->pdata[i]) != VERDICT_AC;
        }
        tests += count;
    }
}

static void count_total(ClassReport *report, const Scorecard *card)
{
    const Homework *homework = report->marking->homework;
    double total = mpq_get_d(card->total);
    int tenth = (int)floor(10 * total / mpq_get_d(homework->points) + 1e-9);
    report->bins[CLAMP(tenth, 0, BINS - 1)]++;
    g_array_append_val(report->totals, total);
}

bool class_report_add(ClassReport *report, const Scorecard *card, GError **error)
{
    report->count++;
    report->absent += !card->student->entry;
    count_tests(report, card);
    if (card->has_total)
        count_total(report, card);
    if (card->needs_look || (report->marking->book && !card->student->row)) {
        report->to_look_at++;
        g_string_append_printf(report->looks, "<tr><td><a href=\"#s%u\">", report->count);
        report_text(report->looks, "", card->student->name, "</a> ");
        report_text(report->looks, "<small>", card->student->id, "</small>");
        report_text(report->looks, "<td>", card->notes->str, "\n");
    }
    g_autoptr(GString) html = g_string_new(NULL);
    report_student(html, report->marking->homework, card, report->count);
    return spool_write(report->students, spool_size(report->students), html->str, html->len, error);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void add_figures(GString *html, ClassReport *report)
{
    g_autofree char *points = fraction_decimal(report->marking->homework->points);
    guint marked = report->totals->len;
    g_string_append_printf(html, "<p>Students: %u. With a mark: %u. Handed in nothing: %u. Out of %s", report->count,
                           marked, report->absent, points);
    g_array_sort(report->totals, by_value);
    const double *totals = (double *)(void *)report->totals->data;
    double sum = 0;
    for (guint i = 0; i < marked; i++)
        sum += totals[i];
    if (marked > 0)
        g_string_append_printf(html, ", the mean is %.2f and the median %.2f", sum / marked,
                               (totals[(marked - 1) / 2] + totals[marked / 2]) / 2);
    g_string_append(html, ".</p>\n");
}

static void add_distribution(GString *html, const ClassReport *report)
{
    guint tallest = 1;
    for (int bin = 0; bin < BINS; bin++)
        tallest = MAX(tallest, report->bins[bin]);
    g_string_append(html, "<div><h2>Marks, in percent</h2><div class=\"bars\">");
    for (int bin = 0; bin < BINS; bin++) {
        bool is_full = bin == BINS - 1;
        const char *colour = bin < 5 ? "zero" : "part";
        g_string_append_printf(html, "<div class=\"%s\">%.0u<i style=\"height:%upx\"></i><small>%d%s</small></div>",
                               is_full ? "full" : colour, report->bins[bin], 130 * report->bins[bin] / tallest,
                               10 * bin, is_full ? "" : "+");
    }
    g_string_append(html, "</div></div>\n");
}

static int hardest_first(const void *left, const void *right)
{
    const TestTally *a = left, *b = right;
    return (a->failed < b->failed) - (a->failed > b->failed);
}

static void add_hardest(GString *html, ClassReport *report)
{
    g_array_sort(report->tests, hardest_first);
    g_string_append(html, "<div><h2>Tests that most students failed</h2><table>");
    guint shown = 0;
    for (; shown < MIN(report->tests->len, HARDEST_TESTS); shown++) {
        const TestTally *test = &g_array_index(report->tests, TestTally, shown);
        if (test->failed == 0)
            break;
        report_text(html, "<tr><td><small>", report->marking->homework->count > 1 ? test->exercise->id : "",
                    "</small> ");
        report_text(html, "", test->name,
                    test->failed == test->run ? " <b class=\"zero\">Nobody passed: is it right?</b>" : "");
        g_string_append_printf(html, "<td class=\"n\">%u of %u<td class=\"meter\"><i style=\"width:%u%%\"></i>\n",
                               test->failed, test->run, 100 * test->failed / test->run);
    }
    g_string_append(html, shown == 0 ? "<tr><td>No test was failed.</table></div>\n" : "</table></div>\n");
}

bool class_report_finish(ClassReport *report, GError **error)
{
    const Homework *homework = report->marking->homework;
    g_autoptr(GString) html = g_string_new("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
                                           "<meta name=\"viewport\" content=\"width=device-width\">\n"
                                           "<meta http-equiv=\"Content-Security-Policy\" "
                                           "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    report_text(html, "<title>", homework->title, ": marks</title>\n");
    g_string_append_printf(html, "<style>\n%s</style>\n", STYLE);
    report_text(html, "<h1>", homework->title, "</h1>\n");
    add_figures(html, report);
    if (report->to_look_at > 0)
        g_string_append_printf(html, "<h2>Look at these first (%u)</h2><div class=\"look\"><table>\n%s</table></div>\n",
                               report->to_look_at, report->looks->str);
    g_string_append(html, "<div class=\"charts\">");
    add_distribution(html, report);
    add_hardest(html, report);
    g_string_append(
        html, "</div>\n<h2>Students</h2>\n<div class=\"head\"><span class=\"who\">Click for cases and source</span>");
    for (guint i = 0; homework->count > 1 && i < homework->count; i++)
        report_text(html, "<i>", homework->exercises[i].id, "</i>");
    g_string_append(html, "<i>total</i></div>\n");
    return out_folder_write(report->marking->out, "report.html", html->str, html->len, report->students, error);
}
