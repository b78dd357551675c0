/* Byte-order marks, line ends and trailing blanks. */
#include "grader/base/normalise.h"

#include <string.h>

#include "grader/base/text.h"

/* Takes `content`, and gives it as UTF-8 if its byte-order mark names a wider encoding that it really is in. */
static GBytes *narrow(GBytes *content)
{
    size_t size, narrow_size;
    const char *data = g_bytes_get_data(content, &size);
    bool utf32 = size >= 4 && (memcmp(data, "\xff\xfe\0\0", 4) == 0 || memcmp(data, "\0\0\xfe\xff", 4) == 0);
    if (!utf32 && !text_is_utf16(data, size))
        return content;
    g_autofree char *text =
        g_convert(data, (gssize)size, "UTF-8", utf32 ? "UTF-32" : "UTF-16", NULL, &narrow_size, NULL);
    if (!text || memchr(text, '\0', narrow_size))
        return content;
    g_bytes_unref(content);
    return g_bytes_new_take(g_steal_pointer(&text), narrow_size);
}

/* The length of valid UTF-8 without the spaces, tabs, VT, FF, U+0085 and U+00A0 at its end. */
static size_t trimmed(const char *text, size_t size)
{
    while (size > 0) {
        char last = text[size - 1];
        if (last == ' ' || last == '\t' || last == '\v' || last == '\f')
            size--;
        else if ((last == '\x85' || last == '\xa0') && text[size - 2] == '\xc2')
            size -= 2;
        else
            break;
    }
    return size;
}

GBytes *normalise(GBytes *content, Normalisation how)
{
    if (how == NORMALISE_NOTHING)
        return content;
    content = narrow(content);
    size_t size = g_bytes_get_size(content);
    if (size == 0 || !g_utf8_validate_len(g_bytes_get_data(content, NULL), size, NULL))
        return content;

    char *text = g_bytes_unref_to_data(content, &size);
    text = g_realloc(text, size + 1);
    text[size] = '\0';
    size_t length = 0;
    for (const char *line = text_skip_bom(text, &size), *end = line + size; line < end;) {
        size_t span = strcspn(line, "\r\n"), kept = how == NORMALISE_OMEGAUP ? trimmed(line, span) : span;
        const char *next = line + span + (line[span] == '\r' && line[span + 1] == '\n' ? 2 : 1);
        bool ended = line[span] != '\0';
        memmove(text + length, line, kept);
        length += kept;
        if (ended || how == NORMALISE_OMEGAUP)
            text[length++] = '\n';
        line = next;
    }
    return g_bytes_new_take(text, length);
}
