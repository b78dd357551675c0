/* Writing marks.csv. */
#include "grader/contest/marks.h"

#include <string.h>

#include "grader/base/text.h"

char *marks_number(const mpq_t points)
{
    /* hundredths = floor((200 n + d) / 2d) */
    mpz_t hundredths;
    mpz_init_set(hundredths, mpq_denref(points));
    mpz_addmul_ui(hundredths, mpq_numref(points), 200);
    mpz_fdiv_q(hundredths, hundredths, mpq_denref(points));
    mpz_fdiv_q_2exp(hundredths, hundredths, 1);
    unsigned long decimals = mpz_fdiv_q_ui(hundredths, hundredths, 100);
    g_autofree char *whole = mpz_get_str(g_malloc(mpz_sizeinbase(hundredths, 10) + 2), 10, hundredths);
    mpz_clear(hundredths);
    return g_strdup_printf("%s.%02lu", whole, decimals);
}

bool marks_total(const MarksRow *row, guint problem_count, mpq_t total)
{
    if (row->total) {
        mpq_set(total, row->total);
        return true;
    }
    mpq_set_ui(total, 0, 1);
    for (guint i = 0; i < problem_count; i++) {
        if (!row->marks[i])
            return false;
        mpq_add(total, total, row->marks[i]);
    }
    return true;
}

void marks_append_header(GString *csv, const char *const *problems)
{
    g_string_append(csv, "student,id,");
    for (; *problems; problems++) {
        text_append_csv(csv, *problems);
        g_string_append_c(csv, ',');
    }
    g_string_append(csv, "late,total,note\n");
}

static void append_mark(GString *csv, mpq_srcptr mark)
{
    g_autofree char *number = mark ? marks_number(mark) : NULL;
    g_string_append_printf(csv, ",%s", number ?: "");
}

void marks_append_row(GString *csv, const MarksRow *row, guint problem_count)
{
    text_append_csv(csv, row->student);
    g_string_append_c(csv, ',');
    text_append_csv(csv, row->id);
    for (guint i = 0; i < problem_count; i++)
        append_mark(csv, row->marks[i]);
    g_string_append_printf(csv, ",%" G_GINT64_FORMAT, row->days_late);

    g_auto(Fraction) total;
    mpq_init(total);
    append_mark(csv, marks_total(row, problem_count, total) ? total : NULL);
    g_string_append_c(csv, ',');
    text_append_csv(csv, row->note ?: "");
    g_string_append_c(csv, '\n');
}

static void add_note(GString *notes, const char *problem, const char *text)
{
    if (notes->len > 0)
        g_string_append_c(notes, ' ');
    if (problem)
        g_string_append_printf(notes, "%s: ", problem);
    g_string_append(notes, text);
}

/* Why none of a team's marks can be given, or NULL. */
static const char *reason_for_no_marks(const Standings *standings, const StandingsRow *team)
{
    if (contest_is_disqualified(standings->clock, team->team))
        return "Disqualified.";
    guint uncounted = 0;
    for (guint i = 0; i < standings->problem_count; i++) {
        if (team->cells[i].judged || team->cells[i].pending || team->cells[i].compile_errors)
            return NULL;
        uncounted += team->cells[i].uncounted;
    }
    return uncounted ? "Handed in only while it was closed." : "Nothing handed in.";
}

/* A name that staff extended or disqualified, and that has no row. It may be early, or a slip for another. */
typedef struct {
    const char *name;
    const char *nearest; /* the team that may have been meant, or NULL */
    const char *decided; /* "disqualified" or "given more time" */
} AbsentName;

static GArray *find_absent_names(const Standings *standings)
{
    g_autofree const char **present = g_new0(const char *, standings->rows->len + 1);
    for (guint i = 0; i < standings->rows->len; i++)
        present[i] = ((const StandingsRow *)standings->rows->pdata[i])->team;
    GArray *absent = g_array_new(FALSE, FALSE, sizeof(AbsentName));
    g_autoptr(GPtrArray) decided = contest_decided_teams(standings->clock);
    for (guint i = 0; i < decided->len; i++) {
        const char *name = decided->pdata[i];
        if (g_strv_contains(present, name))
            continue;
        bool is_out = contest_is_disqualified(standings->clock, name);
        AbsentName one = {name, text_nearest(name, present), is_out ? "disqualified" : "given more time"};
        g_array_append_val(absent, one);
    }
    return absent;
}

static void append_absent(GString *csv, const Standings *standings, const AbsentName *absent)
{
    g_autofree mpq_srcptr *marks = g_new0(mpq_srcptr, standings->problem_count);
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "Was %s, but nothing is handed in under this name.", absent->decided);
    if (absent->nearest)
        g_string_append_printf(note, " Did you mean %s?", absent->nearest);
    MarksRow row = {.student = absent->name, .id = absent->name, .marks = marks, .note = note->str};
    marks_append_row(csv, &row, standings->problem_count);
}

static void note_absent_names(GString *notes, const GArray *absent, const char *team)
{
    for (guint i = 0; i < absent->len; i++) {
        const AbsentName *one = &g_array_index(absent, AbsentName, i);
        if (g_strcmp0(one->nearest, team) != 0)
            continue;
        g_autofree char *note =
            g_strdup_printf("Check the name %s, which was %s and has no work.", one->name, one->decided);
        add_note(notes, NULL, note);
    }
}

static void append_team(GString *csv, const Standings *standings, const StandingsRow *team, const GArray *absent)
{
    const Contest *contest = standings->clock->contest;
    g_autofree mpq_srcptr *marks = g_new0(mpq_srcptr, standings->problem_count);
    g_autoptr(GString) notes = g_string_new(NULL);
    MarksRow row = {.student = team->name, .id = team->team, .marks = marks};

    const char *reason = reason_for_no_marks(standings, team);
    if (reason)
        add_note(notes, NULL, reason);
    if (!contest_has_team(contest, team->team))
        add_note(notes, NULL, "No longer on the list of people.");
    for (guint i = 0; !reason && i < standings->problem_count; i++) {
        const StandingsCell *cell = &team->cells[i];
        if (cell->uncertain)
            add_note(notes, contest->problems[i].id, "a run is not judged yet, or could not be judged.");
        else
            marks[i] = cell->points;
        if (cell->uncounted)
            add_note(notes, contest->problems[i].id, "a run came while it was closed, and does not count.");
        row.days_late = MAX(row.days_late, cell->days_late);
    }
    note_absent_names(notes, absent, team->team);
    row.note = notes->str;
    marks_append_row(csv, &row, standings->problem_count);
}

static int compare_names(const void *left, const void *right)
{
    const StandingsRow *a = *(StandingsRow *const *)left, *b = *(StandingsRow *const *)right;
    return strcmp(a->sort_key, b->sort_key) ?: strcmp(a->team, b->team);
}

char *marks_csv(const Standings *standings)
{
    g_autofree const char **problems = g_new0(const char *, standings->problem_count + 1);
    for (guint i = 0; i < standings->problem_count; i++)
        problems[i] = standings->clock->contest->problems[i].id;
    GString *csv = g_string_new(NULL);
    marks_append_header(csv, problems);

    g_autoptr(GPtrArray) teams = g_ptr_array_copy(standings->rows, NULL, NULL);
    g_ptr_array_sort(teams, compare_names);
    g_autoptr(GArray) absent = find_absent_names(standings);
    for (guint i = 0; i < teams->len; i++)
        append_team(csv, standings, teams->pdata[i], absent);
    for (guint i = 0; i < absent->len; i++)
        append_absent(csv, standings, &g_array_index(absent, AbsentName, i));
    return g_string_free(csv, FALSE);
}
