/* Byte-order marks, UTF-16, and bytes that are not UTF-8. */
#include "runner/build/source_text.h"

#include "grader/base/normalise.h"
#include "grader/base/text.h"
#include "grader/files/notebook.h"

#define NOT_UTF8                                                                                                       \
    "The source is not saved as UTF-8. Each byte that could not be read was replaced by U+FFFD, which is harmless "    \
    "in a comment but changes a string. Save it as UTF-8."

/* The comment, in one of the first two lines, by which a Python or Ruby source names an encoding of its own. */
#define NAMES_ENCODING "\\A(.*\\n)?[ \\t]*#.*?coding[:=][ \\t]*+(?!utf.?8)\\w"

/* Editors on Windows save with a byte-order mark, or as UTF-16, and few compilers take either. */
static GBytes *without_mark(GBytes *saved)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(saved, &size);
    if (text_is_utf16(data, size)) {
        size_t length = 0;
        char *converted = g_convert(data, (gssize)size, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (converted)
            return g_bytes_new_take(converted, length);
    }
    text_skip_bom(data, &size);
    return g_bytes_new_from_bytes(saved, g_bytes_get_size(saved) - size, size);
}

GBytes *source_text(GBytes *saved, bool needs_utf8, bool *mended)
{
    g_autoptr(GBytes) plain = without_mark(saved);
    size_t size = 0;
    const char *data = g_bytes_get_data(plain, &size);
    if (!needs_utf8 || size == 0 || g_utf8_validate_len(data, size, NULL))
        return g_steal_pointer(&plain);

    char *valid = g_utf8_make_valid(data, (gssize)size);
    g_autoptr(GBytes) replaced = g_bytes_new_take(valid, strlen(valid));
    if (g_regex_match_simple(NAMES_ENCODING, valid, G_REGEX_CASELESS, 0))
        return g_steal_pointer(&plain);
    *mended = true;
    return g_steal_pointer(&replaced);
}

GBytes *source_code(GBytes *saved, const Language *language, const char **note)
{
    bool mended = false;
    g_autoptr(GBytes) text = source_text(saved, language->needs_utf8, &mended);
    if (mended)
        *note = NOT_UTF8;
    if (g_str_equal(language->suffix, "sh")) /* a shell takes a CR for part of a word */
        return normalise(g_steal_pointer(&text), NORMALISE_LINE_ENDS);
    GBytes *cells = g_str_equal(language->suffix, "py") ? notebook_code(text) : NULL;
    return cells ?: g_steal_pointer(&text);
}
