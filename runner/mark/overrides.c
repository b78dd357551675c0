/* Reading overrides.csv. */
#include "runner/mark/overrides.h"

#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/contest/marks.h"
#include "runner/mark/names.h"

#define MAX_OVERRIDES (16 * MIB)
#define MAX_DAYS_LATE 3660

typedef enum {
    OVERRIDE_ID,
    OVERRIDE_PROBLEM,
    OVERRIDE_MARK,
    OVERRIDE_DAYS_LATE,
    OVERRIDE_MAIN,
    OVERRIDE_NOTE,
    OVERRIDE_NAME, /* only for the teacher's eyes */
    OVERRIDE_FIELDS,
} OverrideField;

/* Folded (names.h). */
static const char *const HEADINGS[OVERRIDE_FIELDS][7] = {
    {"id"},
    {"problem", "exercise"},
    {"mark", "grade"},
    {"dayslate", "late"},
    {"main", "mainfile"},
    {"note", "notes", "reason", "comment", "comments", "remarks"},
    {"student", "name"},
};

typedef struct {
    const Homework *homework;
    CsvSheet *sheet;
    int columns[OVERRIDE_FIELDS]; /* -1 if there is none */
    GHashTable *by_id;
    guint row;
} OverrideReader;

static void override_free(void *data)
{
    MarkOverride *override = data;
    mpq_clear(override->mark);
    g_free(override->main);
    g_free(override->note);
    g_free(override);
}

const MarkOverride *overrides_find(const Student *student, int exercise)
{
    return student->overrides ? g_hash_table_lookup(student->overrides, GINT_TO_POINTER(exercise)) : NULL;
}

static MarkOverride *override_of(Student *student, int exercise)
{
    if (!student->overrides)
        student->overrides = g_hash_table_new_full(NULL, NULL, NULL, override_free);
    MarkOverride *override = g_hash_table_lookup(student->overrides, GINT_TO_POINTER(exercise));
    if (!override) {
        override = g_new0(MarkOverride, 1);
        mpq_init(override->mark);
        g_hash_table_insert(student->overrides, GINT_TO_POINTER(exercise), override);
    }
    return override;
}

static const char *cell(const OverrideReader *reader, OverrideField field)
{
    return reader->columns[field] < 0 ? "" : csv_sheet_cell(reader->sheet, reader->row, reader->columns[field]);
}

/* "the mark "x" is ..." */
static bool refuse(const char *what, const char *value, const char *rest, GError **error)
{
    g_autofree char *shown = text_visible(value, -1);
    return fail(error, ERROR_INVALID, "%s \"%s\" %s", what, shown, rest);
}

static bool read_headings(OverrideReader *reader, GError **error)
{
    for (OverrideField field = 0; field < OVERRIDE_FIELDS; field++)
        reader->columns[field] = -1;
    for (guint column = 0; column < csv_sheet_columns(reader->sheet, 0); column++) {
        const char *heading = csv_sheet_cell(reader->sheet, 0, column);
        g_autofree char *folded = name_fold(heading);
        OverrideField field = 0;
        while (field < OVERRIDE_FIELDS && !g_strv_contains(HEADINGS[field], folded))
            field++;
        if (!*heading)
            continue;
        if (field == OVERRIDE_FIELDS)
            return refuse(
                "the heading", heading,
                "is unknown. The first line names the columns, from id, problem, mark, days_late, main and note.",
                error);
        if (reader->columns[field] >= 0)
            return refuse("the heading", heading, "names a column twice. Keep one.", error);
        reader->columns[field] = (int)column;
    }
    if (reader->columns[OVERRIDE_ID] < 0)
        return fail(error, ERROR_INVALID, "there is no column \"id\". Add one, with the ids of marks.csv.");
    return true;
}

static bool read_mark(const OverrideReader *reader, int exercise, MarkOverride *override, GError **error)
{
    const char *text = cell(reader, OVERRIDE_MARK);
    if (!*text)
        return true;
    if (override->has_mark)
        return refuse("the mark", text, "is the second for this student and problem. Keep one.", error);
    if (!gradebook_number(text, override->mark))
        return refuse("the mark", text, "is not a number of points. Write one such as 7 or 7.5.", error);
    /* The maximum counts as marks.csv shows it, so a third of 20 may be written 6.67. */
    const Homework *homework = reader->homework;
    mpq_srcptr points = exercise == WHOLE_HOMEWORK ? homework->points : homework->exercises[exercise].points;
    g_autofree char *most = marks_number(points), *given = marks_number(override->mark);
    g_autofree char *rest = g_strdup_printf("is above the maximum of %s. Lower it.", most);
    if (mpq_cmp(override->mark, points) > 0 && !g_str_equal(given, most))
        return refuse("the mark", text, rest, error);
    if (mpq_cmp(override->mark, points) > 0)
        mpq_set(override->mark, points);
    override->has_mark = true;
    return true;
}

static bool read_days_late(const OverrideReader *reader, MarkOverride *override, GError **error)
{
    const char *text = cell(reader, OVERRIDE_DAYS_LATE);
    if (!*text)
        return true;
    if (override->has_days_late)
        return refuse("days_late", text, "is the second for this student. Keep one.", error);
    g_auto(Fraction) days;
    mpq_init(days);
    if (!gradebook_number(text, days) || mpz_cmp_ui(mpq_denref(days), 1) != 0 || mpq_cmp_ui(days, MAX_DAYS_LATE, 1) > 0)
        return refuse("days_late", text, "is not a whole number of days. Write 0 for work that was in time.", error);
    override->days_late = mpz_get_si(mpq_numref(days));
    override->has_days_late = true;
    return true;
}

static bool read_main(const OverrideReader *reader, int exercise, MarkOverride *override, GError **error)
{
    const char *text = cell(reader, OVERRIDE_MAIN);
    if (!*text)
        return true;
    if (exercise == WHOLE_HOMEWORK)
        return refuse("the main file", text, "needs a problem beside it. Add the exercise that it is for.", error);
    if (override->main)
        return refuse("the main file", text, "is the second for this student and problem. Keep one.", error);
    override->main = g_strdelimit(g_strdup(text), "\\", '/');
    override->line = csv_sheet_line(reader->sheet, reader->row);
    return true;
}

/* A decimal comma without quotes would otherwise turn 7,5 into 7. */
static bool check_width(const OverrideReader *reader, GError **error)
{
    for (guint column = 0; column < csv_sheet_columns(reader->sheet, reader->row); column++) {
        const char *text = csv_sheet_cell(reader->sheet, reader->row, column);
        if (*text && !*csv_sheet_cell(reader->sheet, 0, column))
            return refuse("the cell", text, "is under no heading. Put quotes around a text that has a comma.", error);
    }
    return true;
}

static bool read_row(const OverrideReader *reader, GError **error)
{
    if (!check_width(reader, error))
        return false;
    const char *id = cell(reader, OVERRIDE_ID), *problem = cell(reader, OVERRIDE_PROBLEM);
    g_autofree char *key = g_utf8_casefold(id, -1);
    Student *student = g_hash_table_lookup(reader->by_id, key);
    if (!student)
        return refuse("the id", id, "is no student's. Copy it from the column id of marks.csv.", error);
    int exercise = reader->homework->count == 1 ? 0 : WHOLE_HOMEWORK;
    if (*problem) {
        exercise = homework_find(reader->homework, problem);
        if (exercise < 0)
            return refuse("the problem", problem, "is not in this homework. Copy it from the headings of marks.csv.",
                          error);
    }
    MarkOverride *override = override_of(student, exercise);
    if (*cell(reader, OVERRIDE_NOTE)) {
        g_autofree char *earlier = override->note;
        override->note = g_strjoin(" ", earlier ?: "", cell(reader, OVERRIDE_NOTE), NULL);
        g_strstrip(override->note);
    }
    if (!read_mark(reader, exercise, override, error) || !read_days_late(reader, override, error))
        return false;
    return read_main(reader, exercise, override, error);
}

bool overrides_read(const char *path, const Homework *homework, GPtrArray *students, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GBytes) bytes = file_read(path, MAX_OVERRIDES, error);
    g_autoptr(CsvSheet) sheet = bytes ? csv_sheet_parse(bytes, 0, path, error) : NULL;
    if (!sheet)
        return false;
    if (!csv_sheet_is_unicode(sheet))
        return fail(error, ERROR_INVALID, "%s is in an old encoding. Save it as \"CSV UTF-8\".", path);
    g_autoptr(GHashTable) by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < students->len; i++)
        g_hash_table_insert(by_id, g_utf8_casefold(((Student *)students->pdata[i])->id, -1), students->pdata[i]);

    OverrideReader reader = {.homework = homework, .sheet = sheet, .by_id = by_id};
    for (; reader.row < csv_sheet_rows(sheet); reader.row++) {
        bool read = reader.row == 0 ? read_headings(&reader, error) : read_row(&reader, error);
        if (!read) {
            g_prefix_error(error, "%s line %u: ", path, csv_sheet_line(sheet, reader.row));
            return false;
        }
    }
    return true;
}
