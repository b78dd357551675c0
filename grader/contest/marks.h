/* marks.csv, for a contest's staff and for `gradefs mark`. */
#pragma once

#include "grader/contest/standings.h"

/* A mark as it is uploaded: rounded to two places, half up, such as "7.50". */
char *marks_number(const mpq_t points);

/* One student's row. Text is borrowed. */
typedef struct {
    const char *student, *id;
    mpq_srcptr *marks; /* one for each problem; NULL leaves it empty, for a person to look at */
    gint64 days_late;
    const char *note; /* or NULL */
    mpq_srcptr total; /* set by hand; or NULL, for the sum */
} MarksRow;

/* The row's own total, or else the exact sum. False if a mark of that sum is empty, for then the total is too. */
bool marks_total(const MarksRow *row, guint problem_count, mpq_t total);

/* `problems` are the names of the columns, ending in NULL. */
void marks_append_header(GString *csv, const char *const *problems);
void marks_append_row(GString *csv, const MarksRow *row, guint problem_count);

/* The whole file from staff's standings, in order of name. A mark is empty, with a note, while a run that could change
 * it is pending or JE, and for someone who is disqualified or has handed in nothing. Last come the names that staff
 * extended or disqualified, and that nobody has used. */
char *marks_csv(const Standings *standings);
