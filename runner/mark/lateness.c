/* Reading lateness: Canvas's flag, Moodle's phrase, and Blackboard's and GitHub Classroom's times. */
#include "runner/mark/lateness.h"

#include <string.h>

#include "runner/mark/names.h"

/* How the units begin in Moodle's commoner languages. Any other unit gives a lateness of unknown length. */
static const char *const DAYS[] = {"day", "dia", "die", "tag", "jour", "giorn", "dag", "päiv", "dzień", "dni", "den",
                                   "dny", "дн",  "ден", "gün", "ngày", "hari",  "天",  "日",   "일",    NULL};
static const char *const SHORTER[] = {"hour", "hor",  "heure", "stund", "std",  "or",   "uur", "uren",
                                      "tim",  "tunt", "godz",  "hod",   "час",  "saat", "giờ", "jam",
                                      "min",  "мин",  "phút",  "sec",   "seg",  "sek",  "сек", "giây",
                                      "小时", "時間", "分",    "秒",    "시간", "분",   "초",  NULL};

static bool is_unit(const char *word, const char *const *units)
{
    for (; *units; units++) {
        g_autofree char *unit = name_fold(*units);
        if (g_str_has_prefix(word, unit))
            return true;
    }
    return false;
}

/* A length of time has one or two numbers, each before its unit: "1 day 2 hours late". An extension's date has more. */
static void read_phrase(const char *phrase, Lateness *late)
{
    g_auto(GStrv) words = name_words(phrase);
    GStrv first = NULL;
    guint numbers = 0;
    for (GStrv word = words; *word; word++) {
        if (!g_ascii_isdigit(**word))
            continue;
        first = first ?: word;
        numbers++;
    }
    if (numbers == 0 || numbers > 2 || !first[1] || strstr(phrase, "overdue"))
        return;
    late->days = 1;
    if (is_unit(first[1], DAYS))
        late->days = MIN(g_ascii_strtoll(*first, NULL, 10), G_MAXINT) + (numbers == 2);
    else
        late->at_least = !is_unit(first[1], SHORTER);
}

/* "Submitted for grading - 1 day 2 hours late - Graded". In a column that may not be the status, as with a team called
 * "Lab 2 b", only what follows a dash counts. */
static void read_status(const char *cell, bool is_status, Lateness *late)
{
    if (!strpbrk(cell, G_CSET_DIGITS))
        return;
    g_autofree char *text = g_utf8_make_valid(cell, -1);
    g_auto(GStrv) phrases = g_regex_split_simple("\\s[-–—]\\s", text, 0, 0);
    for (GStrv phrase = is_status ? phrases : phrases + 1; *phrase; phrase++)
        read_phrase(*phrase, late);
}

static Lateness moodle_lateness(const Gradebook *book, const GradebookRow *row)
{
    Lateness late = {.stated = true, .not_in_sheet = g_str_equal(gradebook_cell(book, row, book->received), "-")};
    if (book->status >= 0)
        read_status(gradebook_cell(book, row, book->status), true, &late);
    for (int column = book->id + 1; book->status < 0 && column < book->mark->index; column++)
        read_status(gradebook_cell(book, row, column), false, &late);
    return late;
}

/* A time that cannot be read, as after a spreadsheet has rewritten it, may be late by any amount. */
static Lateness lateness_at(const ContestTerms *terms, const char *text)
{
    gint64 time;
    if (terms->due == CONTEST_NEVER && terms->closes == CONTEST_NEVER)
        return (Lateness){.stated = true};
    if (!contest_time_parse(text, &time, NULL))
        return (Lateness){.days = 1, .at_least = true, .stated = true};
    return (Lateness){
        .days = contest_days_late(terms->due, time), .after_close = time >= terms->closes, .stated = true};
}

Lateness lateness_of(const Homework *homework, const CourseExport *export, const Gradebook *book,
                     const Student *student, const ExportAttempt *attempt)
{
    const ContestTerms *terms = homework->terms;
    if (attempt->stamp) {
        g_autofree char *text = g_strconcat(attempt->stamp, " ", terms->due_zone ?: "UTC", NULL);
        return lateness_at(terms, text);
    }
    if (export->site->flags_late)
        return (Lateness){.days = student->entry->late, .at_least = student->entry->late, .stated = true};
    if (!student->row)
        return (Lateness){0};
    if (*gradebook_cell(book, student->row, book->time))
        return lateness_at(terms, gradebook_cell(book, student->row, book->time));
    if (g_str_equal(book->layout->site, "moodle"))
        return moodle_lateness(book, student->row);
    return (Lateness){0};
}
