/* One student's part of report.html. Every text that is not ours goes through report_text or add_block. */
#include "runner/mark/report_student.h"

#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/contest/marks.h"
#include "runner/mark/sources.h"
#include "runner/report/brief.h"

/* Of one student. The rest is in sources/. */
#define MAX_SOURCE_SHOWN (64 * KIB)
#define MAX_FILES_SHOWN 50

void report_text(GString *html, const char *open, const char *text, const char *close)
{
    g_autofree char *visible = text_visible(text, -1);
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    g_string_append(html, open);
    g_string_append(html, escaped);
    g_string_append(html, close);
}

static void add_block(GString *html, const char *text, size_t size)
{
    text = text_skip_bom(text ?: "", &size);
    g_autoptr(GString) lines = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++)
        if (text[i] != '\r' || i + 1 == size || text[i + 1] != '\n')
            g_string_append_c(lines, text[i]);
    g_autofree char *visible = text_visible_lines(lines->str, (gssize)lines->len);
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    g_string_append_printf(html, "<pre>\n%s</pre>", escaped);
}

static void add_mark(GString *html, const char *tag, mpq_srcptr mark, const mpq_t points)
{
    g_autofree char *number = mark ? marks_number(mark) : NULL;
    const char *colour = "open";
    if (mark && mpq_equal(mark, points))
        colour = "full";
    else if (mark)
        colour = mpq_sgn(mark) == 0 ? "zero" : "part";
    g_string_append_printf(html, "<%s class=\"%s\">%s</%s>", tag, colour, number ?: "&ndash;", tag);
}

static void add_cases(GString *html, const json_t *result)
{
    const char *message =
        json_string_value(json_object_get(result, "compile_error") ?: json_object_get(result, "judge_error"));
    if (message)
        add_block(html, message, strlen(message));
    g_autoptr(GPtrArray) cases = result_cases(result);
    g_autoptr(GString) passed = g_string_new(NULL);
    g_string_append(html, "<ul>");
    for (guint i = 0; i < cases->len; i++) {
        const json_t *one = cases->pdata[i];
        const char *name = json_string_value(json_object_get(one, "name")) ?: "";
        Verdict verdict = result_verdict(one);
        if (verdict == VERDICT_AC) {
            g_string_append_printf(passed, "%s%s", passed->len ? ", " : "", name);
            continue;
        }
        g_autofree char *cause = brief_case(one);
        g_string_append_printf(html, "<li><b class=\"zero\">%s</b>", verdict_meaning(verdict));
        report_text(html, " ", name, *cause ? ": " : "");
        report_text(html, "<code>", cause, "</code>");
    }
    if (passed->len > 0)
        report_text(html, "<li><b class=\"full\">passed</b> ", passed->str, "");
    g_string_append(html, "</ul>");
}

/* `shown` has the contents that are on the page already, and *room is how many more bytes may be. */
static void add_files(GString *html, const Homework *homework, const FileSet *files, GHashTable *shown, size_t *room)
{
    for (size_t i = 0; i < fileset_count(files); i++) {
        const NamedFile *file = fileset_at(files, i);
        if (!g_hash_table_add(shown, file->content) || g_hash_table_size(shown) > MAX_FILES_SHOWN)
            continue;
        report_text(html, "<h4>", file->name, "</h4>");
        if (!bundle_is_code(homework, file->name))
            continue;
        g_autoptr(GBytes) text = sources_text(file, NULL);
        size_t size = MIN(g_bytes_get_size(text), *room);
        *room -= size;
        if (size > 0)
            add_block(html, g_bytes_get_data(text, NULL), size);
        if (size < g_bytes_get_size(text))
            g_string_append(html, "<p>The rest is left out of this page.</p>");
    }
}

static void add_work(GString *html, const Homework *homework, const Scorecard *card)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    size_t room = MAX_SOURCE_SHOWN;
    for (const ExerciseMark *mark = card->marks; mark < card->marks + card->count; mark++) {
        if (!mark->program || !mark->program->work->files)
            continue;
        if (card->count > 1)
            report_text(html, "<h3>", mark->exercise->id, "</h3>");
        if (mark->result)
            add_cases(html, mark->result);
        add_files(html, homework, mark->program->work->files, shown, &room);
    }
    g_autoptr(GString) rest = g_string_new(NULL);
    for (const ExerciseMark *mark = card->marks; mark < card->marks + card->count; mark++)
        if (mark->attempt)
            add_files(rest, homework, mark->attempt->bundle->files, shown, &room);
    if (rest->len > 0)
        g_string_append_printf(html, "<h3>Other files</h3>%s", rest->str);
    if (g_hash_table_size(shown) > MAX_FILES_SHOWN)
        g_string_append_printf(html, "<p>%u more files are left out of this page.</p>",
                               g_hash_table_size(shown) - MAX_FILES_SHOWN);
}

void report_student(GString *html, const Homework *homework, const Scorecard *card, guint number)
{
    report_text(html, "<details><summary><span class=\"who\">", card->student->name, " ");
    report_text(html, "<small>", card->student->id, "</small></span>");
    for (guint i = 0; card->count > 1 && i < card->count; i++)
        add_mark(html, "i", card->marks[i].has_mark ? card->marks[i].mark : NULL, card->marks[i].exercise->points);
    add_mark(html, "b", card->has_total ? card->total : NULL, homework->points);
    g_string_append(html, "<span class=\"note\">");
    if (card->days_late > 0)
        g_string_append_printf(html, "%" G_GINT64_FORMAT " day%s late. ", card->days_late,
                               card->days_late == 1 ? "" : "s");
    report_text(html, "", card->notes->str, "</span></summary>");
    g_string_append_printf(html, "<div id=\"s%u\">", number);
    add_work(html, homework, card);
    g_string_append(html, "</div></details>\n");
}
