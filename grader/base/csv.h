/* A sheet as a spreadsheet saves it, on libcsv. It remembers where each cell lies in the file, so writing it back
 * changes only the cells that were set: quotes, line ends, the byte-order mark and the encoding stay byte for byte. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct CsvSheet CsvSheet;

/* `separator` is 0 to find it among tab, semicolon and comma. `what` names the file in messages.
 * UTF-16 needs its byte-order mark. The bytes of any other encoding are passed through: see csv_sheet_is_unicode. */
CsvSheet *csv_sheet_parse(GBytes *bytes, char separator, const char *what, GError **error);
void csv_sheet_free(CsvSheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvSheet, csv_sheet_free)

char csv_sheet_separator(const CsvSheet *sheet);

/* False if the file is in an old code page. Its cells are then not valid UTF-8. */
bool csv_sheet_is_unicode(const CsvSheet *sheet);

/* Rows and columns count from 0. Rows with nothing in any cell are not counted. */
guint csv_sheet_rows(const CsvSheet *sheet);
guint csv_sheet_columns(const CsvSheet *sheet, guint row);

/* The line of the file on which a row begins, from 1, for messages. */
guint csv_sheet_line(const CsvSheet *sheet, guint row);

/* A cell's text, without the blanks around it. Past the end of its row it is "". */
const char *csv_sheet_cell(const CsvSheet *sheet, guint row, guint column);

/* The first column in which `row` has this text, in any letter case; or -1. */
int csv_sheet_find(const CsvSheet *sheet, guint row, const char *text);

/* Replaces a cell, lengthening a short row. A quoted cell stays quoted. Text that a spreadsheet would take for a
 * formula gets an apostrophe before it. */
void csv_sheet_set(CsvSheet *sheet, guint row, guint column, const char *text);

/* The file again. It fails if a sheet in an old code page was given text outside ASCII. */
GBytes *csv_sheet_write(const CsvSheet *sheet, GError **error);
