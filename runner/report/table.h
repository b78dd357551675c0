/* A table for a terminal, with its columns aligned. Users' text in a cell stays text. */
#pragma once

#include <glib.h>

#include "grader/score/verdict.h"

typedef struct Table Table;

/* `alignments` has one letter a column, l or r, and must outlive the table. Later columns are aligned left. */
Table *table_new(const char *alignments, bool colour);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Each adds a cell to the current row; the second in the verdict's colour. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_add_coloured(Table *table, Verdict verdict, const char *text);

/* A row may be short. */
void table_end_row(Table *table);

char *table_text(const Table *table);
