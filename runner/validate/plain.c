/* Undoing what editors do to a text. */
#include "runner/validate/plain.h"

#include "grader/base/units.h"

#define MAX_PLAIN (64 * KIB)

static const struct {
    gunichar character;
    const char *typed;
} LOOKALIKES[] = {
    {0x00a0, " "},   {0x202f, " "},  /* spaces that do not break */
    {0x200b, ""},    {0xfeff, ""},   /* spaces of no width */
    {0x2018, "'"},   {0x2019, "'"},  /* single quotes */
    {0x201c, "\""},  {0x201d, "\""}, /* double quotes */
    {0x2013, "-"},   {0x2212, "-"},  /* a short dash, and a minus */
    {0x2026, "..."},
};

static void append_as_typed(GString *text, gunichar character)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LOOKALIKES); i++) {
        if (LOOKALIKES[i].character == character) {
            g_string_append(text, LOOKALIKES[i].typed);
            return;
        }
    }
    g_string_append_unichar(text, character);
}

GBytes *plain_text(GBytes *text)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (size == 0 || size > MAX_PLAIN || memchr(data, '\0', size))
        return g_bytes_ref(text);
    g_autofree char *unicode = g_strndup(data, size);
    if (g_str_is_ascii(unicode))
        return g_bytes_ref(text);
    if (!g_utf8_validate(unicode, -1, NULL)) {
        g_free(unicode);
        unicode = g_convert(data, (gssize)size, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
    }
    if (!unicode)
        return g_bytes_ref(text);
    g_autofree char *composed = g_utf8_normalize(unicode, -1, G_NORMALIZE_NFC);
    GString *plain = g_string_sized_new(size);
    for (const char *at = composed; *at; at = g_utf8_next_char(at))
        append_as_typed(plain, g_utf8_get_char(at));
    return g_string_free_to_bytes(plain);
}
