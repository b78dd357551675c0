/* Replacing constants in a text. */
#include "grader/problem/constants.h"

#include "grader/base/error.h"
#include "grader/base/normalise.h"

typedef struct {
    const json_t *constants;
    gint64 limit; /* bytes */
} Replacing;

static gboolean replace_one(const GMatchInfo *match, GString *result, void *data)
{
    const Replacing *replacing = data;
    g_autofree char *sequence = g_match_info_fetch(match, 0);
    g_autofree char *key = g_match_info_fetch(match, 1);
    g_string_append(result, json_string_value(json_object_get(replacing->constants, key)) ?: sequence);
    return (gint64)result->len > replacing->limit; /* true stops the replacing */
}

GBytes *constants_replace(const json_t *constants, GBytes *content, const char *name, gint64 limit, GError **error)
{
    if (json_object_size(constants) == 0)
        return content;
    g_autoptr(GBytes) clean = normalise(content, NORMALISE_LINE_ENDS);
    size_t size = 0;
    const char *text = g_bytes_get_data(clean, &size);
    if (size == 0 || memchr(text, '\0', size))
        return g_steal_pointer(&clean);

    g_autoptr(GRegex) sequence = g_regex_new("\\{\\{([\\w.]+)\\}\\}", G_REGEX_RAW, 0, NULL);
    Replacing replacing = {constants, limit};
    g_autofree char *replaced =
        g_regex_replace_eval(sequence, text, (gssize)size, 0, 0, replace_one, &replacing, error);
    if (!replaced)
        return NULL;
    size = strlen(replaced);
    if ((gint64)size > limit) {
        fail(error, ERROR_TOO_BIG, "%s is too large once its constants are replaced. Shorten them.", name);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&replaced), size);
}
