/* Checking the keys and values of an ICPC package's YAML files. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/icpc.h"

#define DAY 86400.0

gint64 icpc_microseconds(double seconds)
{
    return llround(fmin(seconds, DAY) * G_USEC_PER_SEC);
}

bool icpc_check_keys(const Icpc *icpc, const YamlFile *file, const char *parent, const char *const *known,
                     const char *const *others, GError **error)
{
    json_t *object = parent ? json_member(file->root, parent) : file->root;
    if (object && !json_is_object(object))
        return fail(error, ERROR_INVALID, "%s: under \"%s:\", write indented lines such as \"%s: ...\".", file->name,
                    parent, known[0]);
    g_autoptr(json_t) rest = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        g_autofree char *lower = g_ascii_strdown(key, -1);
        if (!others || !g_strv_contains(others, lower))
            json_object_set(rest, key, value);
    }
    return package_check_keys(icpc->package, file->name, rest, known, error);
}

static bool is_words(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_string(value) || json_is_array(value);
}

bool icpc_check_words(const YamlFile *file, const json_t *object, const char *key, const char *const *known,
                      GError **error)
{
    json_t *value = json_member(object, key);
    if (value && !is_words(value))
        return fail(error, ERROR_INVALID, "%s: %s must be words, or a list of them such as [a, b].", file->name, key);
    g_auto(GStrv) words = yaml_words(value);
    for (GStrv word = words; known && *word; word++) {
        g_autofree char *lower = g_ascii_strdown(*word, -1);
        if (g_strv_contains(known, lower))
            continue;
        g_autofree char *list = g_strjoinv(", ", (GStrv)known);
        return fail(error, ERROR_INVALID, "%s: \"%s\" is an unknown %s. Use: %s.", file->name, *word, key, list);
    }
    return true;
}
