/* What a reader notes about a package: which files it used, and what the author should be told. */
#include <stdlib.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/problem/package.h"

#define MAX_WARNINGS 40
#define MAX_WARNING_BYTES 1200
#define MAX_NAMES_SHOWN 10

/* By its real path, a file that is used through a link counts as used. */
static char *real_path(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    return realpath(path, NULL);
}

void package_use(const Package *package, const char *name)
{
    if (!name || !g_hash_table_add(package->used, g_strdup(name)))
        return;
    char *real = real_path(package, name);
    if (real)
        g_hash_table_add(package->used, real);
}

bool package_is_used(const Package *package, const char *name)
{
    if (g_hash_table_contains(package->used, name))
        return true;
    g_autofree char *real = real_path(package, name);
    return real && g_hash_table_contains(package->used, real);
}

void package_warn(const Package *package, const char *format, ...)
{
    GPtrArray *warnings = package->warnings;
    if (warnings->len == MAX_WARNINGS)
        g_ptr_array_add(warnings, g_strdup("there are more warnings. Mend those above to see them."));
    if (warnings->len > MAX_WARNINGS)
        return;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_visible(text, (gssize)MIN(strlen(text), MAX_WARNING_BYTES));
    if (!g_ptr_array_find_with_equal_func(warnings, shown, g_str_equal, NULL))
        g_ptr_array_add(warnings, g_steal_pointer(&shown));
}

bool package_check_keys(const Package *package, const char *file, json_t *object, const char *const *known,
                        GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        const char *nearest = text_nearest(key, known);
        if (!nearest)
            package_warn(package, "%s: the key \"%.80s\" is unknown, and has no effect. Correct or remove it.", file,
                         key);
        else if (g_ascii_strcasecmp(key, nearest) != 0)
            return fail(error, ERROR_INVALID, "%s: there is no key \"%s\". Did you mean \"%s\"?", file, key, nearest);
    }
    return true;
}

bool package_refuse(const char *file, const char *what, GError **error)
{
    return fail(error, ERROR_INVALID, "%s: gradefs does not support %s, and would misjudge this problem.", file, what);
}

char *package_name_some(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    guint shown = MIN(names->len, MAX_NAMES_SHOWN);
    for (guint i = 0; i < shown; i++) {
        if (i > 0)
            g_string_append(text, i + 1 == names->len ? " and " : ", ");
        g_string_append(text, names->pdata[i]);
    }
    if (names->len > shown)
        g_string_append_printf(text, " and %u more", names->len - shown);
    return g_string_free(text, FALSE);
}
