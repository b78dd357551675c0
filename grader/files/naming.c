/* Extensions, stems and the marks of copies. */
#include "grader/files/naming.h"

#include <string.h>

#define STRAY ".txt"
#define MAX_LISTED 6

static const char *last_part(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* Notepad adds ".txt" to a name that has its extension already. */
static char *without_stray(const char *name)
{
    char *base = g_strdup(last_part(name));
    char *dot = strrchr(base, '.');
    if (dot && dot != strchr(base, '.') && g_ascii_strcasecmp(dot, STRAY) == 0)
        *dot = '\0';
    return base;
}

/* Cuts "-1" or " (2)" off the end, in place. */
static char *cut_copy_mark(char *text)
{
    size_t end = strlen(text);
    bool has_brackets = end > 0 && text[end - 1] == ')';
    if (has_brackets)
        end--;
    size_t start = end;
    while (start > 0 && g_ascii_isdigit(text[start - 1]))
        start--;
    if (start == end || start < 2 || text[start - 1] != (has_brackets ? '(' : '-'))
        return text;
    text[start - 1] = '\0';
    return g_strchomp(text);
}

char *naming_extension(const char *name)
{
    g_autofree char *base = without_stray(name);
    char *dot = strrchr(base, '.');
    return g_ascii_strdown(dot ? cut_copy_mark(dot + 1) : "", -1);
}

char *naming_stem(const char *name)
{
    char *base = without_stray(name);
    char *dot = strrchr(base, '.');
    if (dot)
        *dot = '\0';
    return base;
}

char *naming_plain_stem(const char *name)
{
    return cut_copy_mark(naming_stem(name));
}

bool naming_stands_for(const char *name, const char *wanted)
{
    g_autofree char *extension = naming_extension(name);
    g_autofree char *wanted_extension = naming_extension(wanted);
    bool is_notebook = g_str_equal(extension, "ipynb") && g_str_equal(wanted_extension, "py");
    if (*wanted_extension && !is_notebook && !g_str_equal(extension, wanted_extension))
        return false;
    g_autofree char *stem = naming_stem(name);
    g_autofree char *plain = naming_plain_stem(name);
    g_autofree char *wanted_stem = naming_stem(wanted);
    return g_ascii_strcasecmp(stem, wanted_stem) == 0 || g_ascii_strcasecmp(plain, wanted_stem) == 0;
}

bool naming_is_test(const char *name)
{
    g_autofree char *stem = naming_plain_stem(name);
    if (g_regex_match_simple("(^|/)(tests?|spec|__tests__)/", name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return true;
    return g_regex_match_simple("^[Tt]ests?($|[^a-z])|[_.-](tests?|spec)$|Tests?$|^conftest$", stem, G_REGEX_RAW, 0);
}

static bool has_extension_among(const char *name, const char *const *extensions)
{
    g_autofree char *extension = naming_extension(name);
    return g_strv_contains(extensions, extension);
}

bool naming_is_c_source(const char *name)
{
    return has_extension_among(name, (const char *const[]){"c", "cpp", "cc", "cxx", "c++", NULL});
}

bool naming_is_c_header(const char *name)
{
    return has_extension_among(name, (const char *const[]){"h", "hpp", "hh", "hxx", "tpp", NULL});
}

bool naming_is_accessory(const char *name)
{
    return has_extension_among(name, (const char *const[]){"sh", "bash", "d", NULL}) || g_str_has_suffix(name, ".d.ts");
}

bool naming_is_makefile(const char *name)
{
    g_autofree char *stem = naming_plain_stem(name);
    if (g_ascii_strcasecmp(stem, "Makefile") != 0 && !g_str_equal(stem, "GNUmakefile"))
        return false;
    return has_extension_among(name, (const char *const[]){"", "txt", NULL});
}

bool naming_is_answer(const char *name)
{
    return g_regex_match_simple("\\.(out|ans|txt)\\z", name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *naming_list(const GPtrArray *names, guint total)
{
    GString *list = g_string_new(NULL);
    guint shown = MIN(names->len, total > MAX_LISTED ? MAX_LISTED - 1 : total);
    for (guint i = 0; i < shown; i++) {
        if (i > 0)
            g_string_append(list, i + 1 == total ? " and " : ", ");
        g_string_append(list, names->pdata[i]);
    }
    if (shown < total)
        g_string_append_printf(list, " and %u more", total - shown);
    return g_string_free(list, FALSE);
}
