/* A class's results on stdout, one row a file. docs/judge.md specifies the formats. */
#pragma once

#include "runner/report/page.h"

typedef enum {
    SHEET_TABLE,       /* printed when it is whole, so that its columns align; the others row by row */
    SHEET_REPORTS,     /* each file's report.txt */
    SHEET_BARE_REPORT, /* one file's, without its name */
    SHEET_CSV,
    SHEET_JSON,
} SheetFormat;

typedef struct Sheet Sheet;

/* `max_score` must outlive the sheet. */
Sheet *sheet_new(SheetFormat format, mpq_srcptr max_score, bool colour);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

void sheet_add(Sheet *sheet, const PageRow *row);
void sheet_finish(Sheet *sheet);
