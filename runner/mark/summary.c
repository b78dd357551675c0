/* The text for the terminal. */
#include "runner/mark/summary.h"

#include <stdio.h>

#include "grader/base/text.h"
#include "runner/mark/names.h"
#include "runner/mark/overrides.h"

#define MAX_LINES 15 /* of one list */

MarkSummary *mark_summary_new(void)
{
    MarkSummary *summary = g_new0(MarkSummary, 1);
    summary->to_look_at = g_ptr_array_new_with_free_func(g_free);
    summary->absent = g_ptr_array_new_with_free_func(g_free);
    summary->without_row = g_ptr_array_new_with_free_func(g_free);
    return summary;
}

void mark_summary_free(MarkSummary *summary)
{
    g_ptr_array_unref(summary->to_look_at);
    g_ptr_array_unref(summary->absent);
    g_ptr_array_unref(summary->without_row);
    g_free(summary);
}

static bool waits_for_days(const Scorecard *card)
{
    for (guint i = 0; card->needs_look && i < card->count; i++)
        if (g_strcmp0(card->marks[i].question, LATE_BY_UNKNOWN_DAYS) == 0)
            return true;
    return false;
}

void mark_summary_add(MarkSummary *summary, const Marking *marking, const Scorecard *card)
{
    summary->marked += card->has_total;
    summary->sum += card->has_total ? mpq_get_d(card->total) : 0;
    summary->faults += card->has_fault;
    summary->zeros += card->has_zero;
    summary->twins += card->has_twin;
    summary->of_unknown_lateness += waits_for_days(card);
    summary->lateness_stated |= card->lateness_stated;
    g_autofree char *label = student_label(card->student);
    g_autofree char *who = text_visible(label, -1);
    if (card->needs_look)
        g_ptr_array_add(summary->to_look_at, g_strconcat(who, ": ", card->notes->str, NULL));
    if (!card->student->entry)
        g_ptr_array_add(summary->absent, g_strdup(who));
    if (marking->book && !card->student->row)
        g_ptr_array_add(summary->without_row, g_strdup(who));
}

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

static void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *visible = text_visible(text, -1);
    puts(visible);
}

void mark_summary_print_start(const Marking *marking)
{
    const Homework *homework = marking->homework;
    const CourseExport *export = marking->export;
    g_autofree char *points = fraction_decimal(homework->points);
    print_line("Homework:  %s, with %u exercise%s, out of %s", homework->title, homework->count,
               plural(homework->count), points);
    print_line("Export:    %s, with %u hand-in%s", export->site->title, export->entries->len,
               plural(export->entries->len));
    if (marking->book)
        print_line("Gradebook: %s, column \"%s\"", marking->book->layout->title,
                   csv_sheet_cell(marking->book->sheet, marking->book->header, marking->book->mark->index));
    const ExportAttempt *attempt = ((ExportEntry *)export->entries->pdata[0])->attempts->pdata[0];
    if (attempt->stamp && homework->terms->due_zone)
        print_line("The export's times are read in the zone of the due date, %s.", homework->terms->due_zone);
    fflush(stdout);
}

static void print_list(const GPtrArray *lines, const char *heading)
{
    if (lines->len == 0)
        return;
    printf("\n%s (%u):\n", heading, lines->len);
    for (guint i = 0; i < MIN(lines->len, MAX_LINES); i++)
        print_line("  %s", (char *)lines->pdata[i]);
    if (lines->len > MAX_LINES)
        printf("  and %u more\n", lines->len - MAX_LINES);
}

static void print_warnings(const MarkSummary *summary, const Marking *marking)
{
    if (summary->of_unknown_lateness > 0)
        printf("\nFor late work, write days_late in " OVERRIDES_FILE
               ", or add --late-days N to count N for all of it.\n");
    if (!summary->lateness_stated && mpq_sgn(marking->homework->terms->late_penalty) > 0)
        printf("\nNo late penalty was applied, as %s who was late. You can write days_late in " OVERRIDES_FILE ".\n",
               marking->book ? "neither the export nor the gradebook says" : "without a gradebook nothing says");
    if (summary->zeros > 0)
        printf("\n%u student%s a program that earns nothing. A small slip can do that, so read the note%s.\n",
               summary->zeros, summary->zeros == 1 ? " has" : "s have", plural(summary->zeros));
    if (summary->twins > 0)
        printf(
            "\n%u students have a program that is identical to another's but for white space. Their notes say whose.\n",
            summary->twins);
    if (summary->replaced > 0)
        printf("\nThe gradebook already had something else for %u student%s. Their notes say what.\n",
               summary->replaced, plural(summary->replaced));
}

static void print_steps(const MarkSummary *summary, const Marking *marking)
{
    g_autofree char *out = g_build_filename(marking->out->path, "/", NULL);
    const char *marks_go = marking->book ? marking->book->layout->upload : NULL;
    const char *feedback_goes = marking->export->site->upload_feedback;
    printf("\nNext:\n");
    print_line("  Open %sreport.html in a browser.", out);
    if (summary->to_look_at->len > 0)
        print_line("  Write your decisions in %s" OVERRIDES_FILE ", and run this command again.", out);
    if (marks_go)
        print_line("  Upload %supload.csv with %s.", out, marks_go);
    else if (marking->book)
        print_line("  The marks are in %smarks.csv, and your sheet is filled in as %supload.csv.", out, out);
    else
        print_line("  The marks are in %smarks.csv. For a sheet to upload, add --gradebook FILE.", out);
    if (feedback_goes)
        print_line("  Upload %sfeedback.zip with %s.", out, feedback_goes);
    else
        print_line("  Hand out the files in %sfeedback/; no site takes these back in one go.", out);
}

void mark_summary_print_end(const MarkSummary *summary, const Marking *marking, const MarkChanges *changes)
{
    guint students = marking->students->len;
    printf("\nGraded %u new or changed program%s. %u of %u student%s a mark", marking->graded, plural(marking->graded),
           summary->marked, students, students == 1 ? " has" : "s have");
    if (summary->marked > 0)
        printf("; the mean is %.2f", summary->sum / summary->marked);
    printf(".\n");
    if (changes->earlier && changes->count > 0)
        print_line("%u mark%s changed since the last run: see changes.txt.", changes->count, plural(changes->count));
    else if (changes->earlier)
        printf("No mark has changed since the last run.\n");
    print_list(summary->to_look_at, "No mark until you have looked");
    print_list(summary->absent, "Handed in nothing");
    print_list(summary->without_row, "Handed in, but not in the gradebook");
    print_list(marking->export->strays, "In the export, but nobody's, and so not graded");
    print_warnings(summary, marking);
    print_steps(summary, marking);
    fflush(stdout);
}
