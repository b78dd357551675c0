/* The page that --html writes: for each problem, a solution-by-case grid coloured by verdict, times drawn against
 * the limit, and the distribution of scores. It is one file with no script, and users' text in it stays text. */
#pragma once

#include "grader/problem/problem.h"

typedef struct Page Page;

typedef struct {
    const char *name;
    const char *language; /* or NULL */
    const json_t *result; /* settled; NULL for a solution that was not graded */
    const char *note;     /* why it was not graded, or what was expected of it; or NULL */
    bool failed;          /* it is not what was expected: the note stands out */
} PageRow;

Page *page_new(const char *title);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

/* Starts a section. Rows go to the newest section, in the order of the calls; nothing in `row` is kept. */
void page_add_problem(Page *page, const char *name, Problem *problem);
void page_add_row(Page *page, const PageRow *row);

/* Refuses a path that holds some other file, as in `--html *.py`. A NULL path passes. */
bool page_check_path(const char *path, GError **error);
bool page_write(Page *page, const char *path, GError **error);
