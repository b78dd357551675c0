/* The three steps of marking a class, and the two sheets. */
#include "runner/mark/mark.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/contest/marks.h"
#include "runner/mark/feedback.h"
#include "runner/mark/overrides.h"
#include "runner/mark/report.h"
#include "runner/mark/results.h"
#include "runner/mark/sources.h"
#include "runner/mark/summary.h"

#define LAST_TITLE OUT_WORK_FOLDER "/title"

/* Everything that each student is added to. */
typedef struct {
    GString *marks;
    FeedbackWriter *feedback;
    ClassReport *report;
    MarkChanges *changes;
    MarkSummary *summary;
} MarkOutputs;

static void marking_clear(Marking *marking)
{
    g_clear_pointer(&marking->twins, g_hash_table_unref);
    g_clear_pointer(&marking->students, g_ptr_array_unref);
    g_clear_pointer(&marking->book, gradebook_free);
    g_clear_pointer(&marking->export, course_export_free);
    g_clear_pointer(&marking->homework, homework_free);
    g_clear_pointer(&marking->out, out_folder_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marking, marking_clear)

static bool read_gradebook(Marking *marking, GError **error)
{
    const MarkOrder *order = marking->order;
    if (order->gradebook) {
        marking->book = gradebook_read(order->gradebook, error);
        if (!marking->book)
            return false;
    }
    marking->students = students_list(marking->export, marking->book, order->part_of_class, error);
    if (!marking->students)
        return false;
    const ExportEntry *first = marking->export->entries->pdata[0];
    const ColumnClues clues = {order->column, first->assignment, marking->homework->names, marking->homework->points};
    return !marking->book || gradebook_choose_column(marking->book, &clues, error);
}

/* Last week's decisions must not become this week's marks. */
static bool check_overrides_are_its_own(const Marking *marking, const char *overrides, GError **error)
{
    bool any = false;
    for (guint i = 0; i < marking->students->len; i++)
        any |= ((Student *)marking->students->pdata[i])->overrides != NULL;
    g_autofree char *path = g_build_filename(marking->order->out, LAST_TITLE, NULL);
    g_autofree char *last = NULL;
    if (!any || !g_file_get_contents(path, &last, NULL, NULL) || g_str_equal(last, marking->homework->title))
        return true;
    g_autofree char *theirs = text_quote(last), *ours = text_quote(marking->homework->title);
    return fail(error, ERROR_INVALID,
                "%s was written for \"%s\", and this is \"%s\". Give each homework its own --out. If it has only been "
                "renamed, remove the file %s.",
                overrides, theirs, ours, path);
}

static bool read_inputs(Marking *marking, const Settings *settings, const Languages *languages, GError **error)
{
    const MarkOrder *order = marking->order;
    const char *const inputs[] = {order->homework, order->export, order->gradebook, NULL};
    if (!out_folder_check(order->out, inputs, error))
        return false;
    marking->homework = homework_load(order->homework, order->max_score, settings, languages, error);
    if (!marking->homework)
        return false;
    marking->export = course_export_open(order->export, order->kind, order->code_page, settings, error);
    if (!marking->export || !read_gradebook(marking, error))
        return false;
    g_autofree char *overrides = g_build_filename(order->out, OVERRIDES_FILE, NULL);
    if (!overrides_read(overrides, marking->homework, marking->students, error))
        return false;
    if (!check_overrides_are_its_own(marking, overrides, error))
        return false;
    return programs_check(marking, overrides, error);
}

static bool open_out(Marking *marking, const Settings *settings, GError **error)
{
    marking->out = out_folder_open(marking->order->out, settings, error);
    if (!marking->out || !out_folder_write_text(marking->out, LAST_TITLE, marking->homework->title, error))
        return false;
    g_autofree char *overrides = g_build_filename(marking->order->out, OVERRIDES_FILE, NULL);
    if (g_file_test(overrides, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return true;
    return out_folder_write_text(marking->out, OVERRIDES_FILE, OVERRIDES_HEADINGS, error);
}

static MarkOutputs outputs_new(const Marking *marking)
{
    const Homework *homework = marking->homework;
    MarkOutputs outputs = {g_string_new(NULL), feedback_new(marking), class_report_new(marking),
                           mark_changes_new(marking->out), mark_summary_new()};
    g_autofree const char **ids = g_new0(const char *, homework->count + 1);
    for (guint i = 0; i < homework->count; i++)
        ids[i] = homework->exercises[i].id;
    marks_append_header(outputs.marks, ids);
    return outputs;
}

static void outputs_clear(MarkOutputs *outputs)
{
    g_string_free(outputs->marks, TRUE);
    feedback_free(outputs->feedback);
    class_report_free(outputs->report);
    mark_changes_free(outputs->changes);
    mark_summary_free(outputs->summary);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MarkOutputs, outputs_clear)

static void fill_gradebook(Gradebook *book, Scorecard *card, MarkSummary *summary)
{
    if (!card->student->row || !card->has_total)
        return;
    g_autofree char *brief = scorecard_brief(card);
    g_autoptr(GString) comment = g_string_new(brief);
    if (card->days_late > 0)
        g_string_append_printf(comment, ", days late: %" G_GINT64_FORMAT, card->days_late);
    g_autofree char *note = gradebook_fill(book, card->student->row, card->total, comment->str);
    if (note)
        scorecard_note(card, "%s", note);
    summary->replaced += note != NULL;
}

static void add_marks_row(GString *csv, const Scorecard *card)
{
    g_autofree mpq_srcptr *marks = g_new0(mpq_srcptr, card->count);
    for (guint i = 0; i < card->count; i++)
        if (card->marks[i].has_mark)
            marks[i] = card->marks[i].mark;
    const MarksRow row = {.student = card->student->name,
                          .id = card->student->id,
                          .marks = marks,
                          .total = card->has_total ? card->total : NULL,
                          .days_late = card->days_late,
                          .note = card->notes->str};
    marks_append_row(csv, &row, card->count);
}

static bool add_student(const Marking *marking, MarkOutputs *outputs, const Student *student, GError **error)
{
    g_autoptr(Scorecard) card = scorecard_new(marking, student, error);
    if (!card)
        return false;
    fill_gradebook(marking->book, card, outputs->summary);
    add_marks_row(outputs->marks, card);
    mark_changes_add(outputs->changes, card);
    mark_summary_add(outputs->summary, marking, card);
    for (guint i = 0; student->is_first && i < card->count; i++)
        if (!sources_write(marking, student, card->marks[i].program, error))
            return false;
    return feedback_add(outputs->feedback, card, error) && class_report_add(outputs->report, card, error);
}

/* Without a gradebook, an earlier run's sheet goes, so that nobody uploads old marks. */
static bool write_upload(const Marking *marking, GError **error)
{
    if (!marking->book)
        return out_folder_sweep(marking->out, "upload.csv", error);
    g_autoptr(GBytes) sheet = csv_sheet_write(marking->book->sheet, error);
    if (!sheet)
        return false;
    return out_folder_write(marking->out, "upload.csv", g_bytes_get_data(sheet, NULL), g_bytes_get_size(sheet), NULL,
                            error);
}

static bool write_outputs(const Marking *marking, GError **error)
{
    g_auto(MarkOutputs) outputs = outputs_new(marking);
    for (guint i = 0; i < marking->students->len; i++)
        if (!add_student(marking, &outputs, marking->students->pdata[i], error))
            return false;
    if (!out_folder_sweep(marking->out, "sources", error) || !feedback_finish(outputs.feedback, error))
        return false;
    if (!class_report_finish(outputs.report, error) || !mark_changes_write(outputs.changes, error))
        return false;
    if (!write_upload(marking, error) || !out_folder_write_text(marking->out, "marks.csv", outputs.marks->str, error))
        return false;
    mark_summary_print_end(outputs.summary, marking, outputs.changes);
    if (!mark_changes_commit(outputs.changes, error))
        return false;
    if (outputs.summary->faults > 0)
        return fail(
            error, ERROR_FAILED,
            "The work of %u of the students could not be graded: a fault of an exercise or of this machine, which "
            "their notes name. Mend it, and run the command again.",
            outputs.summary->faults);
    return true;
}

bool mark_class(const MarkOrder *order, const Settings *settings, GError **error)
{
    g_autoptr(Languages) languages = languages_load(settings, error);
    if (!languages)
        return false;
    g_auto(Marking) marking = {.order = order};
    marking.twins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    if (!read_inputs(&marking, settings, languages, error))
        return false;
    mark_summary_print_start(&marking);
    if (!open_out(&marking, settings, error) || !results_bring_up_to_date(&marking, error))
        return false;
    return write_outputs(&marking, error);
}
