/* Each site's gradebook: how it is recognised, and which of its columns is what. */
#include <string.h>

#include "runner/mark/gradebook.h"
#include "runner/mark/names.h"

/* The row of maximums is among the first below Canvas's headings. */
#define CANVAS_EXTRA_ROWS 3

static const char *heading(const Gradebook *book, int column)
{
    return csv_sheet_cell(book->sheet, book->header, column);
}

static int width(const Gradebook *book)
{
    return (int)csv_sheet_columns(book->sheet, book->header);
}

/* In any letter case, and with any blanks or punctuation. */
static int find(const Gradebook *book, const char *text)
{
    g_autofree char *wanted = name_fold(text);
    for (int column = 0; column < width(book); column++) {
        g_autofree char *folded = name_fold(heading(book, column));
        if (g_str_equal(folded, wanted))
            return column;
    }
    return -1;
}

static void add_candidate(Gradebook *book, int index, const char *title, const char *maximum)
{
    GradebookColumn column = {index, g_strdup(title), g_strdup(maximum)};
    g_array_append_val(book->candidates, column);
}

/* The groups of `pattern`, from 1, or NULL. The text may be in any encoding. */
static GStrv match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    return g_regex_match(regex, text, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static bool is_number(const char *text)
{
    g_auto(Fraction) number;
    mpq_init(number);
    return gradebook_number(text, number);
}

/* Canvas's rows about the assignments have no id. One says how each is posted, and one what each is worth. */
static const char *canvas_maximum(const Gradebook *book, int column)
{
    for (guint row = book->header + 1; row < MIN(book->header + 1 + CANVAS_EXTRA_ROWS, csv_sheet_rows(book->sheet));
         row++) {
        const char *cell = csv_sheet_cell(book->sheet, row, column);
        if (!*csv_sheet_cell(book->sheet, row, book->id) && is_number(cell))
            return cell;
    }
    return NULL;
}

static bool canvas_read(Gradebook *book)
{
    book->id = find(book, "ID");
    book->name = MAX(find(book, "Student"), find(book, "LastName"));
    book->first_name = find(book, "FirstName");
    for (int column = 0; column < width(book); column++) {
        g_auto(GStrv) parts = book->id >= 0 ? match("^(.*) \\(\\d+\\)$", heading(book, column)) : NULL;
        if (parts)
            add_candidate(book, column, parts[1], canvas_maximum(book, column));
    }
    return book->id >= 0 && book->name >= 0 && find(book, "Section") >= 0;
}

/* "Quiz 3 [Total Pts: 10 Score] |664617". A total, which is "up to" something, takes no marks; nor does a text. */
static bool blackboard_read(Gradebook *book)
{
    bool found = false;
    for (int column = 0; column < width(book); column++) {
        g_auto(GStrv) parts =
            match("^(.*?) *(?:\\[([^][\\d]*)([\\d.,]*)([^][]*)\\])? *\\|\\d+()$", heading(book, column));
        if (!parts)
            continue;
        found = true;
        if (!strstr(parts[2], "up to") && !strstr(parts[4], "Text"))
            add_candidate(book, column, parts[1], parts[3]);
    }
    /* The headings are translated, but the first three columns are always these. */
    bool is_english = find(book, "Username") >= 0;
    book->name = is_english ? find(book, "Last Name") : 0;
    book->first_name = is_english ? find(book, "First Name") : 1;
    book->id = is_english ? find(book, "Username") : 2;
    book->feedback = find(book, "Feedback to Learner");
    return found;
}

static bool classroom_read(Gradebook *book)
{
    book->id = find(book, "github_username");
    book->name = find(book, "roster_identifier");
    book->time = find(book, "submission_timestamp");
    int mark = find(book, "points_awarded"), maximum = find(book, "points_available");
    bool has_maximum = maximum >= 0 && book->header + 1 < csv_sheet_rows(book->sheet);
    if (mark >= 0)
        add_candidate(book, mark, heading(book, mark),
                      has_maximum ? csv_sheet_cell(book->sheet, book->header + 1, maximum) : NULL);
    return book->id >= 0 && find(book, "student_repository_name") >= 0;
}

/* "Participant 4100", in any language. */
static char *moodle_id(const char *cell)
{
    size_t word = strcspn(cell, G_CSET_DIGITS), digits = strspn(cell + word, G_CSET_DIGITS);
    return word > 0 && digits > 0 && !cell[word + digits] ? g_strdup(cell + word) : NULL;
}

/* Whether the column passes a test in every student's row. */
static bool all_cells(const Gradebook *book, int column, bool (*test)(const char *cell, const char *first))
{
    const char *first = csv_sheet_cell(book->sheet, book->header + 1, column);
    for (guint row = book->header + 1; row < csv_sheet_rows(book->sheet); row++) {
        g_autofree char *id = moodle_id(csv_sheet_cell(book->sheet, row, book->id));
        if (id && !test(csv_sheet_cell(book->sheet, row, column), first))
            return false;
    }
    return true;
}

static bool is_same_number(const char *cell, const char *first)
{
    return g_str_equal(cell, first) && is_number(cell);
}

static bool is_number_or_empty(const char *cell, const char *first)
{
    return !*cell || is_number(cell);
}

static bool may_be_name(const char *cell, const char *first)
{
    return !strstr(cell, " - ") && (cell == first || !g_str_equal(cell, first));
}

/* Moodle writes a dash for no date. */
static bool is_date(const char *cell, const char *first)
{
    const char *colon = strchr(cell, ':');
    return g_str_equal(cell, "-") || (colon && colon > cell && g_ascii_isdigit(colon[-1]) && g_ascii_isdigit(colon[1]));
}

/* In any language, the maximum is the same number in every row, and the grade is just before it. */
static void moodle_find_grade(Gradebook *book)
{
    int grade = find(book, "Grade"), maximum = find(book, "Maximum grade");
    if (grade >= 0 && maximum >= 0) {
        add_candidate(book, grade, "Grade", csv_sheet_cell(book->sheet, book->header + 1, maximum));
        return;
    }
    for (int column = book->id + 2; column < width(book); column++) {
        if (!all_cells(book, column, is_same_number) || all_cells(book, column + 1, is_same_number))
            continue;
        if (all_cells(book, column - 1, is_number_or_empty))
            add_candidate(book, column - 1, heading(book, column - 1),
                          csv_sheet_cell(book->sheet, book->header + 1, column));
    }
}

static bool moodle_read(Gradebook *book)
{
    book->id = MAX(find(book, "Identifier"), 0);
    if (book->header + 1 >= csv_sheet_rows(book->sheet) || !*heading(book, book->id))
        return false;
    g_autofree char *first = moodle_id(csv_sheet_cell(book->sheet, book->header + 1, book->id));
    if (!first)
        return false;
    int last_date = width(book) - 1;
    while (last_date >= 0 && !all_cells(book, last_date, is_date))
        last_date--;
    if (last_date < 0 && find(book, "Last modified (grade)") < 0)
        return false;
    moodle_find_grade(book);

    static const char *const STATUS[] = {"Status", "Estado", "Statut", "Stato", "Estat", NULL};
    for (const char *const *name = STATUS; *name && book->status < 0; name++)
        book->status = find(book, *name);
    book->received = find(book, "Last modified (submission)");
    if (book->received < 0 && last_date > 0 && all_cells(book, last_date - 1, is_date))
        book->received = last_date - 1;
    /* The comments come last, after the date of the grade. */
    book->feedback = find(book, "Feedback comments");
    if (book->feedback < 0 && find(book, "Identifier") < 0 && last_date + 2 == width(book))
        book->feedback = last_date + 1;
    /* The name follows the identifier, but in blind marking the status does. */
    book->name = find(book, "Full name");
    if (book->name < 0 && book->status != book->id + 1 && all_cells(book, book->id + 1, may_be_name))
        book->name = book->id + 1;
    return true;
}

/* A teacher's own list: any column but the id and the name may take the marks. */
static bool plain_read(Gradebook *book)
{
    book->id = find(book, "id");
    book->name = MAX(find(book, "name"), find(book, "student"));
    for (int column = 0; column < width(book); column++)
        if (column != book->id && column != book->name && *heading(book, column))
            add_candidate(book, column, heading(book, column), NULL);
    return book->id >= 0;
}

const GradebookLayout GRADEBOOK_LAYOUTS[] = {
    {
        .site = "canvas",
        .title = "Canvas's gradebook",
        .read = canvas_read,
        .other_ids = (const char *const[]){"SIS Login ID", "SIS User ID", NULL},
        .upload = "\"Import\", on the course's Grades page",
    },
    {
        .site = "blackboard",
        .title = "Blackboard's gradebook",
        .read = blackboard_read,
        .other_ids = (const char *const[]){"Student ID", NULL},
        .upload = "\"Work Offline\", then \"Upload\", in the Grade Center",
    },
    {
        .site = "classroom",
        .title = "GitHub Classroom's list of grades",
        .read = classroom_read,
        .other_ids = (const char *const[]){"student_repository_name", "roster_identifier", NULL},
        .is_of_one_assignment = true,
        .has_automatic_marks = true,
    },
    {
        .site = "moodle",
        .title = "Moodle's grading worksheet",
        .read = moodle_read,
        .id_in = moodle_id,
        .other_ids = (const char *const[]){"Username", "ID number", "Email address", NULL},
        .upload = "\"Upload grading worksheet\", among the assignment's grading actions",
        .is_of_one_assignment = true,
    },
    {
        .site = "",
        .title = "a list of students",
        .read = plain_read,
        .other_ids = (const char *const[]){NULL},
    },
    {NULL},
};
