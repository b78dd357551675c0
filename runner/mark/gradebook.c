/* Reading and filling in a gradebook of any layout. */
#include "runner/mark/gradebook.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/contest/marks.h"
#include "runner/mark/names.h"

#define MAX_GRADEBOOK (64 * MIB)
#define MAX_TITLE_ROWS 10 /* above the headings */

/* A comment between these two is from an earlier run. Any other is the teacher's. */
#define COMMENT_START "Marked by tests ["
#define COMMENT_END "]"

static void column_clear(void *data)
{
    GradebookColumn *column = data;
    g_free(column->title);
    g_free(column->maximum);
}

static void row_clear(void *data)
{
    GradebookRow *row = data;
    g_free(row->id);
    g_free(row->name);
}

void gradebook_free(Gradebook *book)
{
    g_free(book->path);
    g_clear_pointer(&book->sheet, csv_sheet_free);
    g_array_unref(book->candidates);
    g_array_unref(book->rows);
    g_free(book);
}

bool gradebook_number(const char *text, mpq_t number)
{
    size_t whole = strspn(text, G_CSET_DIGITS);
    size_t places = text[whole] == '.' || text[whole] == ',' ? strspn(text + whole + 1, G_CSET_DIGITS) : 0;
    if (whole + places == 0 || text[whole + (places ? places + 1 : 0)] != '\0')
        return false;
    g_autofree char *plain = g_strdelimit(g_strconcat(whole ? "" : "0", text, NULL), ",", '.');
    return fraction_parse(number, plain);
}

const char *gradebook_cell(const Gradebook *book, const GradebookRow *row, int column)
{
    return column < 0 ? "" : csv_sheet_cell(book->sheet, row->index, column);
}

static bool find_layout(Gradebook *book)
{
    for (guint header = 0; header < MIN(csv_sheet_rows(book->sheet), MAX_TITLE_ROWS); header++) {
        for (book->layout = GRADEBOOK_LAYOUTS; book->layout->site; book->layout++) {
            book->header = header;
            book->id = book->name = book->first_name = book->status = book->time = book->feedback = book->received = -1;
            g_array_set_size(book->candidates, 0);
            if (book->layout->read(book))
                return true;
        }
    }
    return false;
}

/* NULL if the sheet has no name for them, or has it in an old code page. */
static char *name_in(const Gradebook *book, const GradebookRow *row)
{
    const char *first = gradebook_cell(book, row, book->first_name), *last = gradebook_cell(book, row, book->name);
    char *name = g_strstrip(g_strconcat(first, " ", last, NULL));
    if (!*name || !g_utf8_validate(name, -1, NULL))
        g_clear_pointer(&name, g_free);
    return name;
}

static bool read_rows(Gradebook *book, GError **error)
{
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint index = book->header + 1; index < csv_sheet_rows(book->sheet); index++) {
        const char *cell = csv_sheet_cell(book->sheet, index, book->id);
        g_autofree char *id = book->layout->id_in ? book->layout->id_in(cell) : g_strdup(cell);
        if (!id || !*id)
            continue;
        GradebookRow row = {.index = index, .id = g_utf8_make_valid(id, -1)};
        row.name = name_in(book, &row);
        g_array_append_val(book->rows, row);

        g_autofree char *key = g_utf8_casefold(row.id, -1);
        guint line = csv_sheet_line(book->sheet, index), earlier = GPOINTER_TO_UINT(g_hash_table_lookup(lines, key));
        if (earlier) {
            g_autofree char *shown = text_visible(id, -1);
            return fail(error, ERROR_INVALID, "%s: lines %u and %u have one id, %s. Download the gradebook again.",
                        book->path, earlier, line, shown);
        }
        g_hash_table_insert(lines, g_steal_pointer(&key), GUINT_TO_POINTER(line));
    }
    return true;
}

static char decimal_mark_in(const char *text)
{
    g_auto(Fraction) number;
    mpq_init(number);
    if (!text || !gradebook_number(text, number))
        return '\0';
    return text[strspn(text, G_CSET_DIGITS)];
}

/* That of the sheet's own numbers. If all are whole, semicolons show a country of decimal commas. */
static char find_decimal_mark(const Gradebook *book)
{
    char mark = '\0';
    for (guint i = 0; !mark && i < book->candidates->len; i++) {
        const GradebookColumn *column = &g_array_index(book->candidates, GradebookColumn, i);
        mark = decimal_mark_in(column->maximum);
        for (guint j = 0; !mark && j < book->rows->len; j++)
            mark = decimal_mark_in(gradebook_cell(book, &g_array_index(book->rows, GradebookRow, j), column->index));
    }
    if (mark)
        return mark;
    return csv_sheet_separator(book->sheet) == ';' ? ',' : '.';
}

Gradebook *gradebook_read(const char *path, GError **error)
{
    g_autoptr(Gradebook) book = g_new0(Gradebook, 1);
    book->path = g_strdup(path);
    book->candidates = g_array_new(FALSE, FALSE, sizeof(GradebookColumn));
    book->rows = g_array_new(FALSE, FALSE, sizeof(GradebookRow));
    g_array_set_clear_func(book->candidates, column_clear);
    g_array_set_clear_func(book->rows, row_clear);

    g_autoptr(GBytes) bytes = file_read(path, MAX_GRADEBOOK, error);
    if (!bytes)
        return NULL;
    book->sheet = csv_sheet_parse(bytes, 0, path, error);
    if (!book->sheet)
        return NULL;
    if (!find_layout(book)) {
        fail(error, ERROR_INVALID,
             "%s is no known kind of gradebook. Give Moodle's grading worksheet (from the assignment, not from the "
             "course's grades), the download of Canvas, Blackboard or GitHub Classroom, or a sheet with a column "
             "\"id\".",
             path);
        return NULL;
    }
    if (!read_rows(book, error))
        return NULL;
    book->decimal_mark = find_decimal_mark(book);
    return g_steal_pointer(&book);
}

static const char *heading_of(const Gradebook *book, const GradebookColumn *column)
{
    return csv_sheet_cell(book->sheet, book->header, column->index);
}

/* The candidate with this heading, or else the only one with this title; or NULL. */
static const GradebookColumn *find_column(const Gradebook *book, const char *name)
{
    g_autofree char *wanted = name_fold(name);
    const GradebookColumn *found = NULL;
    guint count = 0;
    for (guint i = 0; i < book->candidates->len; i++) {
        const GradebookColumn *column = &g_array_index(book->candidates, GradebookColumn, i);
        if (g_str_equal(heading_of(book, column), name))
            return column;
        g_autofree char *title = name_fold(column->title), *heading = name_fold(heading_of(book, column));
        if (g_str_equal(title, wanted) || g_str_equal(heading, wanted)) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static bool ask_for_column(const Gradebook *book, const char *why, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < book->candidates->len; i++) {
        g_autofree char *heading =
            text_visible(heading_of(book, &g_array_index(book->candidates, GradebookColumn, i)), -1);
        g_autofree char *quoted = g_shell_quote(heading);
        g_string_append_printf(list, "\n  --column %s", quoted);
    }
    g_autofree char *shown = text_visible(why, -1);
    return fail(error, ERROR_INVALID, "%s %s Name the column that takes the marks:%s", book->path, shown, list->str);
}

/* The one column that the homework's names point to, or NULL. */
static const GradebookColumn *column_by_names(const Gradebook *book, GStrv names)
{
    const GradebookColumn *found = NULL;
    for (; *names; names++) {
        const GradebookColumn *column = find_column(book, *names);
        if (column && found && column != found)
            return NULL;
        found = column ?: found;
    }
    return found;
}

/* A lone column headed "Quiz 1" or "Email" is not the homework's for being the only one. */
static bool has_one_sure_column(const Gradebook *book)
{
    static const char *const FOR_MARKS[] = {"mark", "grade", "score", "points", NULL};
    if (book->candidates->len != 1)
        return false;
    g_autofree char *heading = name_fold(heading_of(book, &g_array_index(book->candidates, GradebookColumn, 0)));
    return book->layout->is_of_one_assignment || g_strv_contains(FOR_MARKS, heading);
}

static bool pick_column(Gradebook *book, const ColumnClues *clues, GError **error)
{
    if (book->candidates->len == 0)
        return fail(error, ERROR_INVALID,
                    "%s has no column for marks in points. Make the assignment one that is graded in points, not on a "
                    "scale, and download the gradebook again.",
                    book->path);
    g_autofree char *why = NULL;
    if (clues->column) {
        book->mark = find_column(book, clues->column);
        why = g_strdup_printf("does not have exactly one column \"%s\".", clues->column);
    } else if (clues->assignment) {
        book->mark = find_column(book, clues->assignment);
        why = g_strdup_printf("may be of another assignment: the export is of \"%s\", and no single column has that "
                              "title.",
                              clues->assignment);
    } else if (has_one_sure_column(book)) {
        book->mark = &g_array_index(book->candidates, GradebookColumn, 0);
    } else {
        book->mark = column_by_names(book, clues->names);
        why = g_strdup("may be of another assignment: no single column has the homework's name.");
    }
    if (!book->mark)
        return ask_for_column(book, why, error);
    return true;
}

bool gradebook_choose_column(Gradebook *book, const ColumnClues *clues, GError **error)
{
    if (!pick_column(book, clues, error))
        return false;
    g_auto(Fraction) maximum;
    mpq_init(maximum);
    /* A column out of 0 is for extra credit. */
    if (!book->mark->maximum || !gradebook_number(book->mark->maximum, maximum) || mpq_sgn(maximum) == 0)
        return true;
    g_autofree char *theirs = marks_number(maximum), *ours = marks_number(clues->points);
    if (g_str_equal(theirs, ours))
        return true;
    g_autofree char *heading = text_visible(heading_of(book, book->mark), -1), *plain = fraction_decimal(maximum);
    return fail(
        error, ERROR_INVALID,
        "%s may be of another assignment: its column \"%s\" is out of %s, and the homework is out of %s. If it is "
        "the right one, add --max-score %s to scale the marks.",
        book->path, heading, theirs, ours, plain);
}

static void fill_comment(Gradebook *book, const GradebookRow *row, const char *comment)
{
    const char *old = gradebook_cell(book, row, book->feedback);
    bool is_ours = g_str_has_prefix(old, COMMENT_START) && g_str_has_suffix(old, COMMENT_END);
    if (book->feedback < 0 || (*old && !is_ours))
        return;
    g_autofree char *text = g_strconcat(COMMENT_START, comment, COMMENT_END, NULL);
    csv_sheet_set(book->sheet, row->index, book->feedback, text);
}

char *gradebook_fill(Gradebook *book, const GradebookRow *row, const mpq_t mark, const char *comment)
{
    const char *old = gradebook_cell(book, row, book->mark->index);
    if (g_ascii_strcasecmp(old, "EX") == 0 || g_str_equal(old, "N/A"))
        return g_strdup_printf("The gradebook has %s for them, which stays.", old);

    g_auto(Fraction) earlier;
    mpq_init(earlier);
    g_autofree char *number = marks_number(mark);
    g_autofree char *was = gradebook_number(old, earlier) ? marks_number(earlier) : NULL;
    char *note = NULL;
    if (was && !g_str_equal(was, number) && !book->layout->has_automatic_marks)
        note = g_strdup_printf("This replaces %s in the gradebook.", was);
    csv_sheet_set(book->sheet, row->index, book->mark->index, g_strdelimit(number, ".", book->decimal_mark));
    fill_comment(book, row, comment);
    return note;
}
