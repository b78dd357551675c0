/* Writing the page's HTML. Every text that is not ours goes through add_text. */
#include "runner/report/page.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "runner/report/brief.h"

/* The scores 0 and 1 have a bar each; the tenths between them have the others. */
#define BINS 12
static const char *const BIN_LABELS[BINS] = {"0",   "&gt;0", "10+", "20+", "30+", "40+",
                                             "50+", "60+",   "70+", "80+", "90+", "100"};

/* Where the limit stands on a time axis, in percent of its length. The style sheet draws it there. */
#define LIMIT_AT 80

static const char STYLE[] =
    ":root{color-scheme:light dark;--ink:#1c2330;--dim:#5d6778;--line:#dde1e8;--paper:#fff;--wash:#f4f6f9}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--dim:#9aa4b4;--line:#343b48;--paper:#171b22;"
    "--wash:#212731}}\n"
    "body{font:14px/1.4 system-ui,sans-serif;margin:24px;color:var(--ink);background:var(--paper)}"
    "h1{font-size:15px;font-weight:400;color:var(--dim);margin:0}h2{font-size:24px;margin:8px 0 0}"
    "h3{font-size:14px;margin:0 0 8px}section{margin-bottom:40px}p{margin:0;color:var(--dim)}\n"
    ".AC{--c:#1e8449}.PA{--c:#a87400}.WA{--c:#cb3a31}.TLE{--c:#2f6fd0}.MLE{--c:#0e8090}.OLE{--c:#8a6248}"
    ".RTE{--c:#8e4fc6}.RFE{--c:#c03d8c}.CE{--c:#667085}.VE,.JE{--c:#7a1220}\n"
    ".charts{display:flex;flex-wrap:wrap;gap:16px;margin:16px 0}"
    ".charts>div{background:var(--wash);border-radius:8px;padding:12px 16px}"
    ".bars{display:flex;gap:4px;align-items:flex-end;height:104px;font-size:11px;text-align:center}"
    ".bars div{width:38px}.bars i{display:block;min-height:1px;background:var(--c);border-radius:3px 3px 0 0}"
    ".bars small{font-size:10px;color:var(--dim)}"
    "ul{list-style:none;margin:0;padding:0;columns:2;column-gap:24px}li{margin-bottom:4px;white-space:nowrap}\n"
    ".tag{display:inline-block;width:36px;text-align:center;border-radius:4px;background:var(--c);color:#fff;"
    "font:700 11px/20px system-ui,sans-serif}"
    ".scroll{overflow-x:auto}table{border-collapse:collapse}"
    "th,td{padding:3px 10px 3px 0;text-align:left;white-space:nowrap}tbody tr{border-top:1px solid var(--line)}"
    "thead th{font-size:12px;font-weight:400;color:var(--dim);vertical-align:bottom}"
    "tbody th{font-weight:600;position:sticky;left:0;background:var(--paper)}"
    "tbody small{font-weight:400;color:var(--dim)}.n{text-align:right;font-variant-numeric:tabular-nums}\n"
    "thead .case{padding:0 0 4px 0}.case span{writing-mode:vertical-rl;rotate:180deg;max-height:110px;"
    "overflow:hidden;text-overflow:ellipsis;font-size:11px;line-height:18px;display:block}"
    "td.c{padding:0 1px 0 0}td.c b{display:block;width:17px;height:20px;border-radius:3px;background:var(--c);"
    "color:#fff;font:700 10px/20px system-ui,sans-serif;text-align:center}"
    "td.skipped b{background:none;box-shadow:inset 0 0 0 1px var(--c);opacity:.6}"
    "td.end,thead .end{padding-right:7px}\n"
    ".axis{position:relative;width:150px;height:16px;margin-left:8px;border-radius:3px;"
    "background:linear-gradient(90deg,var(--wash) 80%,var(--ink) 80% 81%,#cb3a3126 81%)}"
    ".axis i{position:absolute;top:2px;width:3px;height:12px;background:var(--c);opacity:.75}"
    ".scale{display:block;width:120px;margin-left:8px}.scale span{float:right}"
    ".why{color:var(--dim);white-space:normal;min-width:280px;font-size:12px;overflow-wrap:anywhere}"
    ".why strong{color:#d9463c}\n";

/* The newest problem. Its charts come before its rows, so the rows wait here. */
typedef struct {
    Problem *problem;
    GString *rows;
    guint verdicts[VERDICT_COUNT], scores[BINS], graded, ungraded;
    bool in_grid[VERDICT_COUNT];
    double total;
} Section;

struct Page {
    GString *html;
    Section section;
};

static void add_text(GString *html, const char *text)
{
    g_autofree char *visible = text_visible(text, -1);
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    g_string_append(html, escaped);
}

static void add_between(GString *html, const char *open, const char *text, const char *close)
{
    add_text(g_string_append(html, open), text);
    g_string_append(html, close);
}

static void add_tag(GString *html, Verdict verdict)
{
    g_string_append_printf(html, "<span class=\"tag %s\" title=\"%s\">%s</span>", verdict_name(verdict),
                           verdict_meaning(verdict), verdict_name(verdict));
}

Page *page_new(const char *title)
{
    Page *page = g_new0(Page, 1);
    page->html = g_string_new("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
                              "<meta name=\"viewport\" content=\"width=device-width\">\n"
                              "<meta http-equiv=\"Content-Security-Policy\" "
                              "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");
    add_between(page->html, "<title>", title, "</title>\n");
    g_string_append_printf(page->html, "<style>\n%s</style>\n", STYLE);
    add_between(page->html, "<h1>", title, "</h1>\n");
    return page;
}

static void section_clear(Section *section)
{
    if (section->problem) {
        problem_unref(section->problem);
        g_string_free(section->rows, TRUE);
    }
    *section = (Section){0};
}

void page_free(Page *page)
{
    section_clear(&page->section);
    g_string_free(page->html, TRUE);
    g_free(page);
}

static void add_distribution(GString *html, const Section *section)
{
    guint tallest = 1;
    for (int bin = 0; bin < BINS; bin++)
        tallest = MAX(tallest, section->scores[bin]);
    g_string_append_printf(html, "<div><h3>Scores, in percent (mean %.1f)</h3><div class=\"bars\">",
                           100 * section->total / MAX(section->graded, 1));
    for (int bin = 0; bin < BINS; bin++) {
        const char *colour = "PA";
        if (bin == 0)
            colour = "WA";
        else if (bin == BINS - 1)
            colour = "AC";
        g_string_append_printf(html, "<div class=\"%s\">%.0u<i style=\"height:%upx\"></i><small>%s</small></div>",
                               colour, section->scores[bin], 70 * section->scores[bin] / tallest, BIN_LABELS[bin]);
    }
    g_string_append(html, "</div></div>\n");
}

/* It is the key to the colours too, so it lists verdicts that only a case has. */
static void add_verdicts(GString *html, const Section *section)
{
    g_string_append(html, "<div><h3>Verdicts</h3><ul>");
    for (int verdict = VERDICT_AC; verdict >= 0; verdict--) {
        if (section->verdicts[verdict] == 0 && !section->in_grid[verdict])
            continue;
        add_tag(g_string_append(html, "<li>"), verdict);
        g_string_append_printf(html, " <b>%u</b> %s</li>", section->verdicts[verdict], verdict_meaning(verdict));
    }
    if (section->ungraded > 0)
        g_string_append_printf(html, "<li><span class=\"tag\">&nbsp;</span> <b>%u</b> not graded</li>",
                               section->ungraded);
    g_string_append(html, "</ul></div>\n");
}

/* A gap follows each group, unless its neighbour too is a single case. */
static const char *gap_class(const Plan *plan, size_t index)
{
    const PlanGroup *group = &plan->groups[plan->cases[index].group];
    bool is_last = index + 1 == plan->case_count;
    bool gap = index + 1 == group->first + group->count && (is_last || group->count > 1 || group[1].count > 1);
    return gap ? " end" : "";
}

static void add_headings(GString *html, const Problem *problem)
{
    g_string_append(html, "<thead><tr><th>Solution</th><th>Verdict</th><th class=\"n\">Score</th>");
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        g_string_append_printf(html, "<th class=\"case%s\">", gap_class(&problem->plan, i));
        add_between(html, "<span>", problem->plan.cases[i].name, "</span></th>");
    }
    g_autofree char *limit = duration_text(problem->limits.time);
    g_string_append_printf(html, "<th><span class=\"scale\">0<span>limit %s</span></span></th>", limit);
    g_string_append(html, "<th class=\"n\">Slowest</th><th></th></tr></thead>\n");
}

static void end_section(Page *page)
{
    Section *section = &page->section;
    if (!section->problem)
        return;
    g_string_append(page->html, "<div class=\"charts\">");
    add_distribution(page->html, section);
    add_verdicts(page->html, section);
    add_headings(g_string_append(page->html, "</div>\n<div class=\"scroll\"><table>"), section->problem);
    g_string_append_len(g_string_append(page->html, "<tbody>\n"), section->rows->str, (gssize)section->rows->len);
    g_string_append(page->html, "</tbody></table></div></section>\n");
    section_clear(section);
}

void page_add_problem(Page *page, const char *name, Problem *problem)
{
    end_section(page);
    page->section = (Section){.problem = problem_ref(problem), .rows = g_string_new(NULL)};
    g_autofree char *time = duration_text(problem->limits.time);
    g_autofree char *memory = size_text(problem->limits.memory);
    add_between(page->html, "<section><h2>", name, "</h2>\n");
    g_autofree char *check = problem_check_text(problem);
    g_string_append_printf(page->html, "<p>%zu case%s, each within %s and %s; %s; version %.12s</p>\n",
                           problem->plan.case_count, problem->plan.case_count == 1 ? "" : "s", time, memory, check,
                           problem->version);
}

static double case_number(const json_t *one, const char *key)
{
    return json_number_value(json_object_get(json_object_get(one, "meta"), key));
}

static bool is_skipped(const json_t *one)
{
    return json_is_true(json_object_get(one, "skipped"));
}

/* A failed case has its verdict's first letter too, for readers who cannot tell the colours apart. */
static void add_cell(Section *section, size_t index, const json_t *one)
{
    const Plan *plan = &section->problem->plan;
    Verdict verdict = result_verdict(one);
    section->in_grid[verdict] = true;
    g_string_append_printf(section->rows, "<td class=\"c %s%s%s\" title=\"", verdict_name(verdict),
                           is_skipped(one) ? " skipped" : "", gap_class(plan, index));
    add_text(section->rows, plan->cases[index].name);
    if (!is_skipped(one))
        g_string_append_printf(section->rows, ": %s, %.3f s, %.1f MiB", verdict_name(verdict), case_number(one, "time"),
                               case_number(one, "memory") / MIB);
    g_autofree char *cause = brief_case(one);
    add_between(section->rows, *cause ? "&#10;" : "", cause, "\">");
    g_string_append_printf(section->rows, "<b>%.*s</b></td>", verdict != VERDICT_AC && !is_skipped(one),
                           verdict_name(verdict));
}

/* One mark a case, or one for all those that would cover each other. */
static void add_times(Section *section, const GPtrArray *cases)
{
    guint drawn[100] = {0};
    double limit = (double)MAX(section->problem->limits.time, 1) / G_USEC_PER_SEC;
    g_string_append(section->rows, "<td><div class=\"axis\">");
    for (guint i = 0; i < cases->len; i++) {
        Verdict verdict = result_verdict(cases->pdata[i]);
        int at = (int)CLAMP(LIMIT_AT * case_number(cases->pdata[i], "time") / limit, 0, 98);
        if (is_skipped(cases->pdata[i]) || drawn[at] & 1U << verdict)
            continue;
        drawn[at] |= 1U << verdict;
        g_string_append_printf(section->rows, "<i class=\"%s\" style=\"left:%d%%\"></i>", verdict_name(verdict), at);
    }
    g_string_append(section->rows, "</div></td>");
}

/* Nothing and full marks each have a bin of their own, and between them is one for each tenth. */
static int bin_of(const mpq_t score)
{
    if (mpq_sgn(score) == 0)
        return 0;
    if (mpq_cmp_ui(score, 1, 1) == 0)
        return BINS - 1;
    int tenth = (int)floor(10 * mpq_get_d(score) + 1e-9);
    return 1 + MIN(tenth, 9);
}

static void add_score(Section *section, const json_t *result)
{
    g_auto(Fraction) score;
    mpq_init(score);
    result_score(result, score);
    section->scores[bin_of(score)]++;
    section->verdicts[result_verdict(result)]++;
    section->graded++;
    section->total += mpq_get_d(score);
    add_tag(g_string_append(section->rows, "<td>"), result_verdict(result));
    g_string_append_printf(section->rows, "</td><td class=\"n\">%.4g%%</td>", 100 * mpq_get_d(score));
}

static void add_explanation(GString *html, const PageRow *row)
{
    g_autofree char *why = row->result ? brief_result(row->result) : g_strdup("");
    if (row->note)
        add_between(html, row->failed ? "<strong>" : "<span>", row->note, row->failed ? "</strong>" : "</span>");
    add_between(html, row->note && *why ? "<br>" : "", why, "</td></tr>\n");
}

void page_add_row(Page *page, const PageRow *row)
{
    Section *section = &page->section;
    GString *html = section->rows;
    size_t count = section->problem->plan.case_count;
    add_between(html, "<tr><th>", row->name, " ");
    add_between(html, "<small>", row->language ?: "", "</small></th>");
    if (row->result)
        add_score(section, row->result);
    else
        g_string_append(html, "<td colspan=\"2\"><small>not graded</small></td>");
    section->ungraded += !row->result;
    g_autoptr(GPtrArray) cases = result_cases(row->result);
    if (cases->len == count) {
        for (size_t i = 0; i < count; i++)
            add_cell(section, i, cases->pdata[i]);
        add_times(section, cases);
        g_string_append_printf(html, "<td class=\"n\">%.3f s</td><td class=\"why\">", result_slowest(row->result));
    } else {
        g_string_append_printf(html, "<td class=\"why\" colspan=\"%zu\">", count + 3);
    }
    add_explanation(html, row);
}

bool page_check_path(const char *path, GError **error)
{
    if (!path)
        return true;
    g_autofree char *plain = g_ascii_strdown(path, -1);
    if (g_str_has_suffix(plain, ".html") || g_str_has_suffix(plain, ".htm"))
        return true;
    struct stat info;
    bool holds_something = stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
    if (!holds_something)
        return true;
    return fail(error, ERROR_USAGE, "--html would overwrite %s. Give it the page's name, such as report.html.", path);
}

bool page_write(Page *page, const char *path, GError **error)
{
    end_section(page);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || !fd_write_all(fd, page->html->str, page->html->len))
        return fail_errno(error, "Cannot write the page %s", path);
    return true;
}
