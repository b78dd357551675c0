/* Aligning cells by their width on a terminal. */
#include "runner/report/table.h"

#include "grader/base/text.h"

#define GAP 2

typedef struct {
    char *text;
    const char *colour;
    guint column, width;
    bool ends_row;
} Cell;

struct Table {
    const char *alignments;
    bool colour;
    GArray *cells, *widths;
    guint column;
};

static const char *const COLOURS[VERDICT_COUNT] = {
    [VERDICT_JE] = "1;31", [VERDICT_CE] = "36",  [VERDICT_RFE] = "35", [VERDICT_VE] = "1;31",
    [VERDICT_MLE] = "34",  [VERDICT_RTE] = "35", [VERDICT_TLE] = "34", [VERDICT_OLE] = "34",
    [VERDICT_WA] = "31",   [VERDICT_PA] = "33",  [VERDICT_AC] = "32",
};

static void cell_clear(void *cell)
{
    g_free(((Cell *)cell)->text);
}

Table *table_new(const char *alignments, bool colour)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.alignments = alignments,
                     .colour = colour,
                     .cells = g_array_new(FALSE, FALSE, sizeof(Cell)),
                     .widths = g_array_new(FALSE, TRUE, sizeof(guint))};
    g_array_set_clear_func(table->cells, cell_clear);
    return table;
}

void table_free(Table *table)
{
    g_array_unref(table->cells);
    g_array_unref(table->widths);
    g_free(table);
}

static guint text_width(const char *text)
{
    guint width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

static void add_cell(Table *table, const char *colour, const char *text)
{
    Cell cell = {.text = text_visible(text, -1), .colour = colour, .column = table->column++};
    cell.width = text_width(cell.text);
    g_array_append_val(table->cells, cell);
    g_array_set_size(table->widths, MAX(table->widths->len, table->column));
    guint *width = &g_array_index(table->widths, guint, cell.column);
    *width = MAX(*width, cell.width);
}

void table_add(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_cell(table, NULL, text);
}

void table_add_coloured(Table *table, Verdict verdict, const char *text)
{
    add_cell(table, table->colour ? COLOURS[verdict] : NULL, text);
}

void table_end_row(Table *table)
{
    if (table->column > 0)
        g_array_index(table->cells, Cell, table->cells->len - 1).ends_row = true;
    table->column = 0;
}

char *table_text(const Table *table)
{
    GString *out = g_string_new(NULL);
    int spaces = 0; /* owed, and never written at the end of a line */
    for (guint i = 0; i < table->cells->len; i++) {
        const Cell *cell = &g_array_index(table->cells, Cell, i);
        int slack = (int)(g_array_index(table->widths, guint, cell->column) - cell->width);
        bool right = cell->column < strlen(table->alignments) && table->alignments[cell->column] == 'r';
        spaces += right ? slack : 0;
        if (*cell->text) {
            if (cell->colour)
                g_string_append_printf(out, "%*s\033[%sm%s\033[0m", spaces, "", cell->colour, cell->text);
            else
                g_string_append_printf(out, "%*s%s", spaces, "", cell->text);
            spaces = 0;
        }
        spaces = cell->ends_row ? 0 : spaces + (right ? 0 : slack) + GAP;
        if (cell->ends_row)
            g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}
