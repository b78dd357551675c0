/* Writing feedback. A result reaches a student only through result_feedback, which leaves out what is hidden. */
#include "runner/mark/feedback.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/zip.h"
#include "grader/contest/marks.h"

struct FeedbackWriter {
    const Marking *marking;
    Zip *zip;
    Spool *packed; /* what the zip has written so far */
};

FeedbackWriter *feedback_new(const Marking *marking)
{
    FeedbackWriter *writer = g_new(FeedbackWriter, 1);
    *writer = (FeedbackWriter){marking, zip_create(), spool_new(marking->homework->settings->cache)};
    return writer;
}

void feedback_free(FeedbackWriter *writer)
{
    zip_free(writer->zip);
    spool_free(writer->packed);
    g_free(writer);
}

static void add_line(GString *text, const char *line)
{
    g_autofree char *visible = text_visible(line, -1);
    g_string_append_printf(text, "%s\n", visible);
}

static void add_mark(GString *text, mpq_srcptr mark, const mpq_t points, bool by_teacher)
{
    g_autofree char *got = mark ? marks_number(mark) : NULL, *most = marks_number(points);
    if (mark)
        g_string_append_printf(text, "%s of %s%s\n", got, most, by_teacher ? ", set by your teacher" : "");
    else
        g_string_append(text, "no mark yet; your teacher will look at it\n");
}

/* As much as the homework's `feedback` allows. */
static void add_result(GString *text, const ContestTerms *terms, const ExerciseMark *mark)
{
    Verdict verdict = result_verdict(mark->result);
    if (verdict == VERDICT_JE)
        return;
    if (terms->feedback == FEEDBACK_VERDICT && verdict != VERDICT_CE) {
        g_string_append_printf(text, "Verdict: %s.\n", verdict_meaning(verdict));
        return;
    }
    const json_t *result = mark->result;
    if (terms->feedback == FEEDBACK_GROUPS && json_is_array(json_object_get(result, "groups"))) {
        json_t *group;
        size_t index;
        json_array_foreach (json_object_get(result, "groups"), index, group) {
            g_autofree char *line = g_strdup_printf("%s: %s.", json_string_value(json_object_get(group, "group")),
                                                    verdict_meaning(result_verdict(group)));
            add_line(text, line);
        }
        return;
    }
    g_autofree char *report = result_feedback(result);
    g_string_append_printf(text, "\n%s", report);
}

static void add_exercise(GString *text, const Homework *homework, const Scorecard *card, const ExerciseMark *mark)
{
    if (card->count > 1) {
        g_string_append_printf(text, "\n=== %s: ", mark->exercise->id);
        if (mark->has_mark || !card->total_by_teacher)
            add_mark(text, mark->has_mark ? mark->mark : NULL, mark->exercise->points, mark->by_teacher);
        else
            g_string_append(text, "marked by your teacher\n");
    }
    if (mark->question)
        add_line(text, mark->question);
    else if (!mark->result && !mark->by_teacher)
        add_line(text, "Nothing was found for this exercise.");
    if (!mark->result)
        return;
    if (card->attempts->len > 1)
        g_string_append_printf(text, "This is your attempt of %s.\n", mark->attempt->attempt->stamp);
    if (mark->has_mark && !mark->by_teacher && !mpq_equal(mark->earned, mark->mark)) {
        g_autofree char *earned = marks_number(mark->earned);
        g_string_append_printf(text, "It was %" G_GINT64_FORMAT " day%s late. In time, it would have had %s.\n",
                               mark->days_late, mark->days_late == 1 ? "" : "s", earned);
    }
    add_result(text, homework->terms, mark);
}

static char *feedback_text(const Homework *homework, const Scorecard *card)
{
    GString *text = g_string_new(NULL);
    add_line(text, homework->title);
    add_line(text, card->student->name);
    g_string_append(text, "Mark: ");
    bool by_teacher = card->total_by_teacher || (card->count == 1 && card->marks[0].by_teacher);
    add_mark(text, card->has_total ? card->total : NULL, homework->points, by_teacher);
    for (guint i = 0; i < card->count; i++)
        add_exercise(text, homework, card, &card->marks[i]);
    return g_string_free(text, FALSE);
}

/* A site would give the feedback of an entry that has no row to whoever has that number. */
static char *feedback_name(const Marking *marking, const Student *student)
{
    const CourseSite *site = marking->export->site;
    if (site->feedback_name && (student->row || !marking->book))
        return site->feedback_name(student->entry, student->id, student->name);
    g_autofree char *plain = g_strdelimit(g_strdup(student->folder), site->feedback_name ? "_" : "", '+');
    return g_strconcat(plain, ".txt", NULL);
}

static bool keep_packed(FeedbackWriter *writer, GBytes *bytes, GError **error)
{
    return spool_write(writer->packed, spool_size(writer->packed), g_bytes_get_data(bytes, NULL),
                       g_bytes_get_size(bytes), error);
}

bool feedback_add(FeedbackWriter *writer, const Scorecard *card, GError **error)
{
    if (!card->student->entry)
        return true;
    g_autofree char *text = feedback_text(writer->marking->homework, card);
    g_autofree char *name = feedback_name(writer->marking, card->student);
    g_autofree char *path = g_strconcat("feedback/", name, NULL);
    if (!out_folder_write_text(writer->marking->out, path, text, error))
        return false;
    zip_add(writer->zip, name, text, strlen(text));
    g_autoptr(GBytes) packed = zip_take(writer->zip);
    return keep_packed(writer, packed, error);
}

bool feedback_finish(FeedbackWriter *writer, GError **error)
{
    g_autoptr(GBytes) rest = zip_finish(writer->zip);
    if (!rest)
        return fail(error, ERROR_FAILED, "The feedback cannot be packed as a zip.");
    if (!keep_packed(writer, rest, error) || !out_folder_sweep(writer->marking->out, "feedback", error))
        return false;
    return out_folder_write(writer->marking->out, "feedback.zip", "", 0, writer->packed, error);
}
