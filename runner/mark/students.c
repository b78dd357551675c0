/* Joining an export's entries to a gradebook's rows. */
#include "runner/mark/students.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "runner/mark/names.h"

/* For each row of the gradebook, its entry or NULL. */
typedef struct {
    const ExportEntry **entries;
    guint matched; /* how many entries have a row */
    bool by_team;
} RowMatch;

static void student_free(void *data)
{
    Student *student = data;
    g_free(student->id);
    g_free(student->name);
    g_free(student->folder);
    g_free(student->sort_key);
    g_clear_pointer(&student->overrides, g_hash_table_unref);
    g_free(student);
}

char *student_label(const Student *student)
{
    if (g_str_equal(student->name, student->id))
        return g_strdup(student->id);
    return g_strdup_printf("%s (%s)", student->name, student->id);
}

static const GradebookRow *row_at(const Gradebook *book, guint index)
{
    return &g_array_index(book->rows, GradebookRow, index);
}

static char *id_key(const char *id)
{
    g_autofree char *valid = g_utf8_make_valid(id, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    return g_utf8_casefold(composed, -1);
}

/* Moodle takes these out of a name to put it in a file's. */
static char *team_key(const char *name)
{
    GString *key = g_string_new(NULL);
    for (; *name; name++)
        if (!strchr("_ &<>\"`|':\\/", *name))
            g_string_append_c(key, *name);
    return g_string_free(key, FALSE);
}

/* From each entry's keys to it. Two teams with one name are left out, as neither is certain. */
static GHashTable *index_entries(const CourseExport *export, bool by_team)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < export->entries->len; i++) {
        ExportEntry *entry = export->entries->pdata[i];
        if (by_team) {
            char *key = team_key(entry->name);
            g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : entry);
            continue;
        }
        g_hash_table_insert(index, id_key(entry->id), entry);
        if (!export->site->has_own_ids)
            g_hash_table_insert(index, id_key(entry->top), entry);
    }
    return index;
}

/* Tries one column, or the ids for -1. The match is kept if it is the best so far. */
static void try_column(RowMatch *best, const Gradebook *book, GHashTable *index, int column, bool by_team)
{
    g_autofree const ExportEntry **entries = g_new0(const ExportEntry *, book->rows->len + 1);
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < book->rows->len; i++) {
        const char *text = column < 0 ? row_at(book, i)->id : gradebook_cell(book, row_at(book, i), column);
        g_autofree char *key = by_team ? team_key(text) : id_key(text);
        entries[i] = *key ? g_hash_table_lookup(index, key) : NULL;
        if (entries[i])
            g_hash_table_add(matched, (void *)entries[i]);
    }
    if (best->entries && g_hash_table_size(matched) <= best->matched)
        return;
    g_free(best->entries);
    *best = (RowMatch){g_steal_pointer(&entries), g_hash_table_size(matched), by_team};
}

/* Whether the entry's name shares a word with the row's identifier (in blind marking) or with its name. */
static bool name_agrees(const Gradebook *book, const GradebookRow *row, const ExportEntry *entry)
{
    const char *name = gradebook_cell(book, row, book->name >= 0 ? book->name : book->id + 1);
    g_autofree char *text = g_strconcat(gradebook_cell(book, row, book->id), " ", name, NULL);
    if (!g_utf8_validate(text, -1, NULL))
        return true;
    g_auto(GStrv) words = name_words(text), wanted = name_words(entry->name);
    for (GStrv word = wanted; *word; word++)
        if (!g_ascii_isdigit(**word) && g_strv_contains((const char *const *)words, *word))
            return true;
    return false;
}

/* Moodle numbers teams and participants apart, so a team's number may be a stranger's too. A worksheet has no team's
 * number at all: it has the team's name, in a column after the student's own. */
static void match_moodle_teams(RowMatch *match, const CourseExport *export, const Gradebook *book)
{
    guint agreeing = 0;
    for (guint i = 0; i < book->rows->len; i++)
        agreeing += match->entries[i] && name_agrees(book, row_at(book, i), match->entries[i]);
    if (agreeing * 2 <= match->matched) {
        memset((void *)match->entries, 0, book->rows->len * sizeof(ExportEntry *));
        match->matched = 0;
    }
    g_autoptr(GHashTable) teams = index_entries(export, true);
    for (int column = 0; column < (int)csv_sheet_columns(book->sheet, book->header); column++)
        if (column != book->name && column > book->id + 1)
            try_column(match, book, teams, column, true);
}

static RowMatch match_rows(const CourseExport *export, const Gradebook *book)
{
    RowMatch match = {0};
    g_autoptr(GHashTable) index = index_entries(export, false);
    /* Every assignment has the same logins. Only the repositories tell that the sheet's times are this one's. */
    if (g_str_equal(export->site->name, "classroom") && g_str_equal(book->layout->site, "classroom")) {
        try_column(&match, book, index, csv_sheet_find(book->sheet, book->header, "student_repository_name"), false);
        return match;
    }
    try_column(&match, book, index, -1, false);
    if (g_str_equal(export->site->name, "moodle"))
        match_moodle_teams(&match, export, book);
    for (const char *const *heading = book->layout->other_ids; *heading && !export->site->has_own_ids; heading++) {
        int column = csv_sheet_find(book->sheet, book->header, *heading);
        if (column >= 0)
            try_column(&match, book, index, column, false);
    }
    return match;
}

static bool check_match(const RowMatch *match, const CourseExport *export, const Gradebook *book, bool trusted,
                        GError **error)
{
    const ExportEntry *first = export->entries->pdata[0];
    guint count = export->entries->len;
    if (export->site->has_own_ids && *book->layout->site && !g_str_equal(book->layout->site, export->site->name))
        return fail(error, ERROR_INVALID, "%s is %s, but the export is from %s. Download both from one site.",
                    book->path, book->layout->title, export->site->title);
    if (match->matched == 0 && g_str_has_prefix(first->id, "anon_"))
        return fail(error, ERROR_INVALID,
                    "The export is anonymous, so its ids are not in %s. Leave out --gradebook, or download the "
                    "submissions again once the names are shown.",
                    book->path);
    g_autofree char *id = text_visible(first->id, -1);
    if (match->matched == 0)
        return fail(error, ERROR_INVALID,
                    "%s is of another course or assignment: none of the export's %u students is in it. Their ids look "
                    "like \"%s\". Download the gradebook from the same place as the export.",
                    book->path, count, id);
    if (match->matched * 2 < count && !trusted)
        return fail(
            error, ERROR_INVALID,
            "%s seems to be of another course: only %u of the export's %u students are in it. If it is meant to "
            "hold just those, add --part-of-class.",
            book->path, match->matched, count);
    return true;
}

static void add_student(GPtrArray *students, const char *id, const char *name, const ExportEntry *entry,
                        const GradebookRow *row)
{
    Student *student = g_new(Student, 1);
    *student = (Student){.id = g_strdup(id), .name = g_strdup(name), .entry = entry, .row = row};
    student->sort_key = name_fold(name);
    g_ptr_array_add(students, student);
}

static void add_rows(GPtrArray *students, const Gradebook *book, const RowMatch *match, GHashTable *placed)
{
    for (guint i = 0; i < book->rows->len; i++) {
        const GradebookRow *row = row_at(book, i);
        const ExportEntry *entry = match->entries[i];
        /* Canvas adds this student to every course. */
        if (!entry && g_strcmp0(row->name, "Student, Test") == 0)
            continue;
        const char *name = row->name;
        if (!name)
            name = entry && !match->by_team ? entry->name : gradebook_cell(book, row, book->id);
        g_autofree char *valid = g_utf8_make_valid(name, -1);
        add_student(students, row->id, valid, entry, row);
        g_hash_table_add(placed, (void *)entry);
    }
}

static int by_name(const void *left, const void *right)
{
    const Student *a = *(Student *const *)left, *b = *(Student *const *)right;
    return strcmp(a->sort_key, b->sort_key) ?: strcmp(a->id, b->id);
}

/* The names differ in more than letter case, so that the folder can be copied to any disk. */
static void name_folders(GPtrArray *students)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < students->len; i++) {
        Student *student = students->pdata[i];
        g_autofree char *name = name_for_file(student->name), *id = name_for_file(student->id);
        student->folder = g_str_equal(name, id) ? g_strdup(id) : g_strconcat(name, "_", id, NULL);
        while (!g_hash_table_add(taken, g_utf8_casefold(student->folder, -1))) {
            g_autofree char *clashing = student->folder;
            student->folder = g_strdup_printf("%s_%u", clashing, i + 1);
        }
        student->is_first = student->entry && g_hash_table_add(entries, (void *)student->entry);
    }
}

GPtrArray *students_list(const CourseExport *export, const Gradebook *book, bool trusted, GError **error)
{
    g_autoptr(GPtrArray) students = g_ptr_array_new_with_free_func(student_free);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    if (book) {
        RowMatch match = match_rows(export, book);
        bool fits = check_match(&match, export, book, trusted, error);
        if (fits)
            add_rows(students, book, &match, placed);
        g_free((void *)match.entries);
        if (!fits)
            return NULL;
    }
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < students->len; i++)
        g_hash_table_add(ids, ((Student *)students->pdata[i])->id);
    for (guint i = 0; i < export->entries->len; i++) {
        const ExportEntry *entry = export->entries->pdata[i];
        /* Such as a team's number that is also a student's. */
        bool is_taken = g_hash_table_contains(ids, entry->id);
        g_autofree char *id = g_strconcat(is_taken ? "export-" : "", entry->id, NULL);
        if (!g_hash_table_contains(placed, entry))
            add_student(students, id, entry->name, entry, NULL);
    }
    g_ptr_array_sort(students, by_name);
    name_folders(students);
    return g_steal_pointer(&students);
}
