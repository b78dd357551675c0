/* The teacher's own gradebook: reading who is in it, choosing the column, and filling that in.
 * layouts.c knows each site's columns. Every cell that is not set stays as it was, byte for byte (csv.h). */
#pragma once

#include "grader/base/csv.h"
#include "grader/score/fraction.h"

/* A column that could take the marks. */
typedef struct {
    int index;
    char *title;   /* its heading, without what the site adds */
    char *maximum; /* as it is written; or NULL */
} GradebookColumn;

typedef struct {
    guint index; /* in the sheet */
    char *id, *name;
} GradebookRow;

typedef struct Gradebook Gradebook;

typedef struct {
    const char *site, *title; /* `site` is a CourseSite's name */

    /* Whether the row `header` is this layout's. If so, it sets the columns. */
    bool (*read)(Gradebook *book);
    char *(*id_in)(const char *cell); /* NULL if the cell is the id; gives NULL for a row that is no student's */
    const char *const *other_ids;     /* headings of columns by which folders may be named */
    const char *upload;               /* where upload.csv goes; or NULL */
    bool is_of_one_assignment;        /* so its column for marks is certain, whatever its heading */
    bool has_automatic_marks;         /* the site fills the column itself, so replacing a mark is no news */
} GradebookLayout;

struct Gradebook {
    const GradebookLayout *layout;
    char *path;
    CsvSheet *sheet;
    guint header;                                     /* its row */
    int id, name, first_name, status, time, feedback; /* columns; -1 if there is none */
    int received;                                     /* the column of Moodle's date of the hand-in, or -1 */
    GArray *candidates;                               /* of GradebookColumn */
    const GradebookColumn *mark;                      /* the one that was chosen */
    GArray *rows;                                     /* of GradebookRow; no two have one id */
    char decimal_mark;
};

/* In the order in which they are tried. The last has no site. */
extern const GradebookLayout GRADEBOOK_LAYOUTS[];

Gradebook *gradebook_read(const char *path, GError **error);
void gradebook_free(Gradebook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gradebook, gradebook_free)

typedef struct {
    const char *column;     /* the teacher's choice, or NULL */
    const char *assignment; /* the title that the export states, or NULL */
    GStrv names;            /* what else the homework is called */
    mpq_srcptr points;
} ColumnClues;

/* Sets `mark`, or refuses to guess. The column's maximum must be the homework's. */
bool gradebook_choose_column(Gradebook *book, const ColumnClues *clues, GError **error);

/* A cell, or "" for the column -1. */
const char *gradebook_cell(const Gradebook *book, const GradebookRow *row, int column);

/* Fills in a mark, and a comment if the sheet has a column for one. Returns a note for the teacher, or NULL. */
char *gradebook_fill(Gradebook *book, const GradebookRow *row, const mpq_t mark, const char *comment);

/* "7.5" or "7,5". Nothing else is a number here, least of all "7/10". */
bool gradebook_number(const char *text, mpq_t number);
