/* Users' text on its way in and out. */
#include "grader/base/text.h"

#include <string.h>

/* No file's name is longer. */
#define QUOTED_BYTES 255

const char *text_skip_bom(const char *data, size_t *size)
{
    if (*size < 3 || memcmp(data, "\xef\xbb\xbf", 3) != 0)
        return data;
    *size -= 3;
    return data + 3;
}

bool text_is_utf16(const char *data, size_t size)
{
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

static void append_visible(GString *out, gunichar c)
{
    if (c == '\n' || c == '\r' || c == '\t')
        g_string_append(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
    else if (c == ' ' || (g_unichar_isgraph(c) && !g_unichar_isspace(c)))
        g_string_append_unichar(out, c);
    else
        g_string_append_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", c);
}

static char *spell_out(const char *data, gssize size, bool keep_lines)
{
    const char *end = data + (size < 0 ? strlen(data) : (size_t)size);
    GString *out = g_string_new(NULL);
    while (data < end) {
        gunichar c = g_utf8_get_char_validated(data, end - data);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\x%02x", (guchar)*data++);
            continue;
        }
        if (keep_lines && (c == '\n' || c == '\t'))
            g_string_append_c(out, (char)c);
        else
            append_visible(out, c);
        data = g_utf8_next_char(data);
    }
    return g_string_free(out, FALSE);
}

char *text_visible(const char *data, gssize size)
{
    return spell_out(data, size, false);
}

char *text_visible_lines(const char *data, gssize size)
{
    return spell_out(data, size, true);
}

/* The start of the UTF-8 character that `at` lies in. */
static const char *character_start(const char *text, const char *at)
{
    const char *start = g_utf8_find_prev_char(text, at + 1);
    return start ? start : at;
}

char *text_quote(const char *text)
{
    if (strnlen(text, QUOTED_BYTES + 1) <= QUOTED_BYTES)
        return text_visible(text, -1);
    g_autofree char *start = text_visible(text, character_start(text, text + QUOTED_BYTES) - text);
    return g_strconcat(start, "...", NULL);
}

char *text_shorten(const char *text, size_t most)
{
    size_t length = strlen(text);
    if (length <= most)
        return g_strdup(text);
    /* Less than `most`, with room for the note, so that shortening it again changes nothing. */
    const char *head_end = character_start(text, text + most / 2);
    const char *tail = character_start(text, text + length - most / 4);
    return g_strdup_printf("%.*s[... %td bytes left out ...]%s", (int)(head_end - text), text, tail - head_end, tail);
}

void text_append_csv(GString *row, const char *field)
{
    g_autofree char *visible = text_visible(field, -1);
    g_autoptr(GString) cell = g_string_new(visible);
    char first = visible[strspn(visible, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(cell, '\'');
    /* A semicolon separates fields in many locales. */
    bool quoted = strpbrk(cell->str, ",;\"") != NULL;
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(row, quoted ? "\"%s\"" : "%s", cell->str);
}

/* Edits from a to b, ignoring letter case; a swap of neighbours counts as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a) + 1, width = strlen(b) + 1;
    g_autofree size_t *cost = g_new(size_t, rows * width);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < width; j++) {
            size_t *here = &cost[i * width + j];
            if (i == 0 || j == 0) {
                *here = i + j;
                continue;
            }
            size_t replace = *(here - width - 1) + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            *here = MIN(replace, MIN(*(here - 1), *(here - width)) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                *here = MIN(*here, *(here - 2 * width - 2) + 1);
        }
    }
    return cost[rows * width - 1];
}

const char *text_nearest(const char *word, const char *const *known)
{
    size_t length = strlen(word);
    size_t best = length / 4 + 2;
    const char *nearest = NULL;
    for (; *known; known++) {
        size_t other = strlen(*known);
        if (MAX(length, other) - MIN(length, other) >= best)
            continue;
        size_t distance = edit_distance(word, *known);
        if (distance < best && distance < length) {
            best = distance;
            nearest = *known;
        }
    }
    return nearest;
}

GBytes *text_bytes(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_bytes_new_take(text, strlen(text));
}

int text_compare_pointers(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}
