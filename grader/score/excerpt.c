/* Cutting excerpts, and laying them out in a report. */
#include "grader/score/excerpt.h"

#include "grader/base/text.h"

#define LINES_BEFORE 8
#define LINES_AFTER 16
#define BYTES_BEFORE 400
#define BYTES_AFTER 800

#define COLUMN_WIDTH 36 /* in a terminal's cells; a longer line goes on in the next row */
#define MAX_ROWS 200    /* of one side, whatever a runner sent */

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t find_start(const char *data, size_t at)
{
    size_t start = at;
    for (int lines = 0; start > 0 && at - start < BYTES_BEFORE; start--)
        if (data[start - 1] == '\n' && ++lines > LINES_BEFORE)
            break;
    while (start < at && continues_character(data[start]))
        start++;
    return start;
}

static size_t find_end(const char *data, size_t size, size_t at)
{
    size_t end = at;
    for (int lines = 0; end < size && end - at < BYTES_AFTER && lines < LINES_AFTER; end++)
        lines += data[end] == '\n';
    while (end > at && end < size && continues_character(data[end]))
        end--;
    return end;
}

void excerpt_locate(GBytes *text, size_t at, gint64 *line, gint64 *column)
{
    const char *data = g_bytes_get_data(text, NULL);
    *line = *column = 1;
    for (size_t i = 0; i < at; i++) {
        *line += data[i] == '\n';
        *column = data[i] == '\n' ? 1 : *column + !continues_character(data[i]);
    }
}

json_t *excerpt_new(GBytes *text, size_t at)
{
    size_t size = g_bytes_get_size(text);
    const char *data = size ? g_bytes_get_data(text, NULL) : "";
    for (int back = 0; back < 3 && at > 0 && at < size && continues_character(data[at]); back++)
        at--;
    size_t start = find_start(data, at);
    size_t end = find_end(data, size, at);
    gint64 line, column;
    excerpt_locate(text, start, &line, &column);
    return json_pack("{sI so so sb sb}", "line", (json_int_t)line, "before",
                     json_text(data + start, (gssize)(at - start)), "after", json_text(data + at, (gssize)(end - at)),
                     "cut_before", start > 0, "cut_after", end < size);
}

/* One side of the table, as rows of text that are safe to print. */
typedef struct {
    GPtrArray *rows; /* of GString */
    int width;       /* of the last row */
    guint marked_row;
    int marked_cell;
} TextColumn;

static void row_free(void *row)
{
    g_string_free(row, TRUE);
}

static void begin_row(TextColumn *column, const char *label)
{
    GString *row = g_string_new(NULL);
    g_string_printf(row, "%4s ", label);
    g_ptr_array_add(column->rows, row);
    column->width = 0;
}

static void begin_line(TextColumn *column, gint64 number)
{
    g_autofree char *label = g_strdup_printf("%" G_GINT64_FORMAT, number);
    begin_row(column, label);
}

static int cells_of(gunichar character)
{
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

static void add_characters(TextColumn *column, const char *text)
{
    for (const char *at = text; *at && column->rows->len < MAX_ROWS; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (column->width + cells_of(character) > COLUMN_WIDTH)
            begin_row(column, "");
        g_string_append_unichar(column->rows->pdata[column->rows->len - 1], character);
        column->width += cells_of(character);
    }
}

/* A newline that ends the whole text begins no line. */
static void add_lines(TextColumn *column, const json_t *text, gint64 *line, bool is_last)
{
    const char *at = json_string_value(text) ?: "";
    const char *end = at + json_string_length(text);
    while (at < end && column->rows->len < MAX_ROWS) {
        const char *newline = memchr(at, '\n', end - at);
        g_autofree char *visible = text_visible(at, (newline ? newline : end) - at);
        add_characters(column, visible);
        at = newline ? newline + 1 : end;
        if (newline && !(is_last && at == end))
            begin_line(column, ++*line);
    }
}

static TextColumn lay_out(const json_t *excerpt)
{
    TextColumn column = {.rows = g_ptr_array_new_with_free_func(row_free)};
    gint64 line = (gint64)json_number_value(json_object_get(excerpt, "line"));
    if (json_is_true(json_object_get(excerpt, "cut_before")))
        begin_row(&column, "...");
    begin_line(&column, line);
    add_lines(&column, json_object_get(excerpt, "before"), &line, false);
    if (column.width == COLUMN_WIDTH)
        begin_row(&column, "");
    column.marked_row = column.rows->len - 1;
    column.marked_cell = column.width;
    add_lines(&column, json_object_get(excerpt, "after"), &line, true);
    if (json_is_true(json_object_get(excerpt, "cut_after")))
        begin_row(&column, "...");
    return column;
}

static const char *row_at(const TextColumn *column, int index)
{
    if (index < 0 || index >= (int)column->rows->len)
        return "";
    return ((GString *)column->rows->pdata[index])->str;
}

static void add_row(GString *out, const char *indent, char marker, const char *left, const char *right)
{
    int padding = COLUMN_WIDTH + (int)strlen("1234 ");
    for (const char *at = left; *at; at = g_utf8_next_char(at))
        padding -= cells_of(g_utf8_get_char(at));
    g_autofree char *row = g_strdup_printf("%s%c%s%*s |%s", indent, marker, left, MAX(padding, 0), "", right);
    g_string_append_printf(out, "%s\n", g_strchomp(row));
}

static char *caret_under(const TextColumn *column)
{
    return g_strdup_printf("     %*s^", column->marked_cell, "");
}

/* The rows with the difference are put side by side, even if their numbers differ. */
static void add_table(GString *out, const char *indent, const json_t *shown)
{
    TextColumn left = lay_out(json_object_get(shown, "expected"));
    TextColumn right = lay_out(json_object_get(shown, "output"));
    bool marked = json_is_true(json_object_get(shown, "marked"));
    add_row(out, indent, ' ', marked ? "     Expected" : "     Expected to match", "     Your program's");
    int left_mark = (int)left.marked_row;
    int right_mark = (int)right.marked_row;
    int last = MAX((int)left.rows->len - left_mark, (int)right.rows->len - right_mark);
    for (int i = -MAX(left_mark, right_mark); i < last; i++) {
        bool differs = marked && i == 0;
        add_row(out, indent, differs ? '>' : ' ', row_at(&left, left_mark + i), row_at(&right, right_mark + i));
        if (differs) {
            g_autofree char *left_caret = caret_under(&left);
            g_autofree char *right_caret = caret_under(&right);
            add_row(out, indent, ' ', left_caret, right_caret);
        }
    }
    g_ptr_array_unref(left.rows);
    g_ptr_array_unref(right.rows);
}

static void add_line(GString *out, const char *indent, const char *heading, const json_t *text)
{
    if (json_string_length(text) == 0)
        return;
    g_autofree char *visible = text_visible(json_string_value(text), (gssize)json_string_length(text));
    g_string_append_printf(out, "%s%s %s\n", indent, heading, visible);
}

/* An excerpt from the start of a text. */
static void add_beginning(GString *out, const char *indent, const char *heading, const json_t *excerpt)
{
    const json_t *text = json_object_get(excerpt, "after");
    if (json_string_length(text) == 0)
        return;
    g_autofree char *visible = text_visible_lines(json_string_value(text), (gssize)json_string_length(text));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(visible), "\n", -1);
    g_string_append_printf(out, "%s%s\n", indent, heading);
    for (GStrv line = lines; *line; line++)
        g_string_append_printf(out, "%s  %s\n", indent, *line);
    if (json_is_true(json_object_get(excerpt, "cut_after")))
        g_string_append_printf(out, "%s  ...\n", indent);
}

void excerpts_describe(GString *out, const char *indent, const json_t *shown)
{
    add_line(out, indent, "Arguments:", json_object_get(shown, "arguments"));
    add_line(out, indent, "Files given:", json_object_get(shown, "files"));
    add_beginning(out, indent, "Input:", json_object_get(shown, "input"));
    add_line(out, indent, "In the file", json_object_get(shown, "file"));
    if (json_object_get(shown, "expected") && json_object_get(shown, "output")) {
        add_table(out, indent, shown);
        return;
    }
    add_beginning(out, indent, "Expected:", json_object_get(shown, "expected"));
}
