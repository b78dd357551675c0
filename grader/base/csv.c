/* Sheets: libcsv finds the cells, and this file notes which bytes each one came from. */
#include "grader/base/csv.h"

#include <csv.h>
#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"

/* How much of a file is tried with each separator. */
#define SAMPLE_BYTES 16384

typedef struct {
    const char *text;
    size_t start, end; /* bytes of CsvSheet.text, with the cell's quotes and without its separator */
    bool added;        /* past the end of the row as it was read */
    bool changed;
} CsvCell;

typedef struct {
    GArray *cells;
    guint line;
} CsvRow;

struct CsvSheet {
    char *what;
    GString *text;        /* the whole file, converted if it was UTF-16 */
    size_t body;          /* where the cells begin: after a byte-order mark and Excel's "sep=;" line */
    const char *encoding; /* to convert back to, or NULL */
    char separator;
    bool unicode;
    GStringChunk *strings;
    GArray *rows;
};

typedef struct {
    CsvSheet *sheet;
    size_t at, cell_start; /* bytes of CsvSheet.text */
    guint line;
    CsvRow row;
    bool row_has_text;
} CsvScan;

static void row_clear(void *row)
{
    g_array_unref(((CsvRow *)row)->cells);
}

static CsvRow *row_at(const CsvSheet *sheet, guint row)
{
    g_assert(row < sheet->rows->len);
    return &g_array_index(sheet->rows, CsvRow, row);
}

static void end_cell(void *data, size_t size, void *context)
{
    CsvScan *scan = context;
    char *text = g_strstrip(g_string_chunk_insert_len(scan->sheet->strings, size ? data : "", (gssize)size));
    CsvCell cell = {.text = text, .start = scan->cell_start, .end = scan->at};
    g_array_append_val(scan->row.cells, cell);
    if (*text)
        scan->row_has_text = true;
    scan->cell_start = scan->at + 1;
}

static void end_row(int terminator, void *context)
{
    CsvScan *scan = context;
    if (scan->row_has_text) {
        g_array_append_val(scan->sheet->rows, scan->row);
        scan->row.cells = g_array_new(FALSE, FALSE, sizeof(CsvCell));
    }
    g_array_set_size(scan->row.cells, 0);
    scan->row.line = scan->line;
    scan->row_has_text = false;
    scan->cell_start = scan->at + 1;
}

/* Makes the rows from the text up to `end`. Returns 0, or the line of a row whose quote is never closed. */
static guint scan_rows(CsvSheet *sheet, size_t end)
{
    const char *text = sheet->text->str;
    CsvScan scan = {.sheet = sheet, .cell_start = sheet->body, .line = 1};
    scan.row = (CsvRow){g_array_new(FALSE, FALSE, sizeof(CsvCell)), 1};
    g_array_set_size(sheet->rows, 0);

    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, sheet->separator);
    /* libcsv does not say where a cell was, so it gets one byte at a time. */
    for (scan.at = sheet->body; scan.at < end; scan.at++) {
        if (text[scan.at] == '\n' || (text[scan.at] == '\r' && text[scan.at + 1] != '\n'))
            scan.line++;
        if (csv_parse(&parser, text + scan.at, 1, end_cell, end_row, &scan) != 1)
            g_error("libcsv is out of memory");
    }
    /* A quote inside a cell is just text. Only one that is still open at the end is a fault. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, end_cell, end_row, &scan) == 0;
    csv_free(&parser);
    g_array_unref(scan.row.cells);
    return closed ? 0 : scan.row.line;
}

/* The most rows that have the same number of cells, two or more. */
static guint even_rows(const CsvSheet *sheet)
{
    g_autoptr(GHashTable) rows_by_width = g_hash_table_new(NULL, NULL);
    guint most = 0;
    for (guint row = 0; row < sheet->rows->len; row++) {
        void *width = GUINT_TO_POINTER(csv_sheet_columns(sheet, row));
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(rows_by_width, width)) + 1;
        g_hash_table_insert(rows_by_width, width, GUINT_TO_POINTER(count));
        if (csv_sheet_columns(sheet, row) > 1)
            most = MAX(most, count);
    }
    return most;
}

/* The comma is tried last and loses a tie, because names and decimal numbers have commas of their own. */
static char find_separator(CsvSheet *sheet)
{
    char best = ',';
    guint most = 0;
    for (const char *candidate = "\t;,"; *candidate; candidate++) {
        sheet->separator = *candidate;
        scan_rows(sheet, MIN(sheet->text->len, SAMPLE_BYTES));
        guint count = even_rows(sheet);
        if (count > most) {
            most = count;
            best = *candidate;
        }
    }
    return best;
}

static bool decode(CsvSheet *sheet, GBytes *bytes, GError **error)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *converted = NULL;
    if (text_is_utf16(data, size)) {
        sheet->encoding = data[0] == '\xff' ? "UTF-16LE" : "UTF-16BE";
        converted = g_convert(data, (gssize)size, "UTF-8", sheet->encoding, NULL, &size, NULL);
        if (!converted)
            return fail(error, ERROR_INVALID, "%s is damaged UTF-16. Download or save it again.", sheet->what);
        data = converted;
    }
    g_string_append_len(sheet->text, size ? data : "", (gssize)size);
    if (strlen(sheet->text->str) != size)
        return fail(error, ERROR_INVALID, "%s is not a text file. Save it as \"CSV UTF-8\".", sheet->what);
    sheet->unicode = g_utf8_validate(sheet->text->str, -1, NULL);
    sheet->body = text_skip_bom(sheet->text->str, &size) - sheet->text->str;
    return true;
}

CsvSheet *csv_sheet_parse(GBytes *bytes, char separator, const char *what, GError **error)
{
    g_autoptr(CsvSheet) sheet = g_new0(CsvSheet, 1);
    sheet->what = g_strdup(what);
    sheet->text = g_string_new(NULL);
    sheet->strings = g_string_chunk_new(4096);
    sheet->rows = g_array_new(FALSE, FALSE, sizeof(CsvRow));
    g_array_set_clear_func(sheet->rows, row_clear);
    if (!decode(sheet, bytes, error))
        return NULL;

    const char *first = sheet->text->str + sheet->body;
    if (g_str_has_prefix(first, "sep=") && strcspn(first, "\r\n") == strlen("sep=;")) {
        separator = first[strlen("sep=")];
        sheet->body += strlen("sep=;");
    }
    sheet->separator = separator ?: find_separator(sheet);
    guint unclosed = scan_rows(sheet, sheet->text->len);
    if (unclosed) {
        fail(error, ERROR_INVALID, "%s line %u opens a quote that is never closed. Close it or remove it.", what,
             unclosed);
        return NULL;
    }
    return g_steal_pointer(&sheet);
}

void csv_sheet_free(CsvSheet *sheet)
{
    g_free(sheet->what);
    g_string_free(sheet->text, TRUE);
    g_string_chunk_free(sheet->strings);
    g_array_unref(sheet->rows);
    g_free(sheet);
}

char csv_sheet_separator(const CsvSheet *sheet)
{
    return sheet->separator;
}

bool csv_sheet_is_unicode(const CsvSheet *sheet)
{
    return sheet->unicode;
}

guint csv_sheet_rows(const CsvSheet *sheet)
{
    return sheet->rows->len;
}

guint csv_sheet_columns(const CsvSheet *sheet, guint row)
{
    return row_at(sheet, row)->cells->len;
}

guint csv_sheet_line(const CsvSheet *sheet, guint row)
{
    return row_at(sheet, row)->line;
}

const char *csv_sheet_cell(const CsvSheet *sheet, guint row, guint column)
{
    GArray *cells = row_at(sheet, row)->cells;
    return column < cells->len ? g_array_index(cells, CsvCell, column).text : "";
}

int csv_sheet_find(const CsvSheet *sheet, guint row, const char *text)
{
    for (guint column = 0; column < csv_sheet_columns(sheet, row); column++)
        if (g_ascii_strcasecmp(csv_sheet_cell(sheet, row, column), text) == 0)
            return (int)column;
    return -1;
}

void csv_sheet_set(CsvSheet *sheet, guint row, guint column, const char *text)
{
    GArray *cells = row_at(sheet, row)->cells;
    size_t row_end = g_array_index(cells, CsvCell, cells->len - 1).end;
    CsvCell empty = {.text = "", .start = row_end, .end = row_end, .added = true, .changed = true};
    while (cells->len <= column)
        g_array_append_val(cells, empty);
    CsvCell *cell = &g_array_index(cells, CsvCell, column);
    cell->text = g_string_chunk_insert(sheet->strings, text);
    cell->changed = true;
}

static bool looks_like_formula(const char *text)
{
    text += strspn(text, " \t\r\n");
    if (*text == '-')
        return text[1 + strspn(text + 1, "0123456789.,")] != '\0';
    return *text == '=' || *text == '+' || *text == '@';
}

static void append_cell(GString *out, const CsvSheet *sheet, const CsvCell *cell)
{
    const char special[] = {sheet->separator, '"', '\r', '\n', '\0'};
    bool quoted = sheet->text->str[cell->start] == '"' || strpbrk(cell->text, special);
    g_autoptr(GString) text = g_string_new(cell->text);
    if (looks_like_formula(cell->text))
        g_string_prepend_c(text, '\'');
    g_string_replace(text, "\"", "\"\"", 0);
    if (cell->added)
        g_string_append_c(out, sheet->separator);
    g_string_append_printf(out, quoted ? "\"%s\"" : "%s", text->str);
}

GBytes *csv_sheet_write(const CsvSheet *sheet, GError **error)
{
    g_autoptr(GString) out = g_string_sized_new(sheet->text->len);
    size_t copied = 0;
    for (guint row = 0; row < sheet->rows->len; row++) {
        GArray *cells = row_at(sheet, row)->cells;
        for (guint column = 0; column < cells->len; column++) {
            const CsvCell *cell = &g_array_index(cells, CsvCell, column);
            if (!cell->changed)
                continue;
            if (!sheet->unicode && !g_str_is_ascii(cell->text)) {
                fail(error, ERROR_INVALID,
                     "%s is in an old encoding, which may lack letters that line %u needs. Save it as \"CSV UTF-8\".",
                     sheet->what, csv_sheet_line(sheet, row));
                return NULL;
            }
            g_string_append_len(out, sheet->text->str + copied, (gssize)(cell->start - copied));
            append_cell(out, sheet, cell);
            copied = cell->end;
        }
    }
    g_string_append(out, sheet->text->str + copied);
    if (!sheet->encoding)
        return g_string_free_to_bytes(g_steal_pointer(&out));

    size_t size;
    char *wide = g_convert(out->str, (gssize)out->len, sheet->encoding, "UTF-8", NULL, &size, error);
    return wide ? g_bytes_new_take(wide, size) : NULL;
}
