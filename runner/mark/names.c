/* Comparing and cleaning names. */
#include "runner/mark/names.h"

#include <string.h>

#define MAX_FILE_LETTERS 40

static bool starts_word(gunichar before, gunichar letter)
{
    if (g_unichar_isdigit(before) != g_unichar_isdigit(letter))
        return true;
    return g_unichar_islower(before) && g_unichar_isupper(letter);
}

GStrv name_words(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *apart = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKD);
    g_autoptr(GString) words = g_string_new(NULL);
    gunichar before = ' ';
    for (const char *at = apart; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_ismark(letter))
            continue;
        if (g_unichar_isalnum(letter)) {
            if (words->len > 0 && (!g_unichar_isalnum(before) || starts_word(before, letter)))
                g_string_append_c(words, ' ');
            g_string_append_unichar(words, g_unichar_tolower(letter));
        }
        before = letter;
    }
    return g_strsplit(words->str, " ", -1);
}

char *name_fold(const char *name)
{
    g_auto(GStrv) words = name_words(name);
    return g_strjoinv("", words);
}

bool name_has_words(const char *name, const char *wanted)
{
    g_auto(GStrv) words = name_words(name);
    for (GStrv first = words; *first; first++) {
        const char *rest = wanted;
        for (GStrv word = first; *word && g_str_has_prefix(rest, *word); word++) {
            rest += strlen(*word);
            if (!*rest)
                return true;
        }
    }
    return false;
}

char *name_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *base = slash ? slash + 1 : path;
    return g_strndup(base, strcspn(base, "."));
}

char *name_without_copy_mark(const char *path, bool renumbered)
{
    static GRegex *copy, *number;
    if (!copy) {
        copy = g_regex_new("(?<=[^/ ])( ?\\(\\d+\\))+(?=(\\.[^./]+)+$)", 0, 0, NULL);
        number =
            g_regex_new("(?<=[^/])-(\\d{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\\.[^./-]+)*$)", 0, 0, NULL);
    }
    g_autofree char *plain = renumbered ? g_regex_replace_literal(number, path, -1, 0, "", 0, NULL) : NULL;
    return g_regex_replace_literal(copy, plain ?: path, -1, 0, "", 0, NULL);
}

char *name_for_file(const char *name)
{
    GString *plain = g_string_new(NULL);
    bool gap = false;
    for (int count = 0; *name && count < MAX_FILE_LETTERS; name = g_utf8_next_char(name)) {
        gunichar letter = g_utf8_get_char(name);
        bool kept = g_unichar_isalnum(letter) || g_unichar_ismark(letter);
        if (kept && gap && plain->len > 0)
            g_string_append_c(plain, '-');
        if (kept)
            g_string_append_unichar(plain, letter);
        count += kept;
        gap = !kept;
    }
    if (plain->len == 0)
        g_string_append(plain, "student");
    return g_string_free(plain, FALSE);
}
