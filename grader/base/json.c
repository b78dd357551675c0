/* jansson, with this project's conventions for reading and writing. */
#include "grader/base/json.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/text.h"

static bool deeper_than(json_t *value, int levels)
{
    if (!json_is_object(value) && !json_is_array(value))
        return false;
    if (levels == 0)
        return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (deeper_than(json_array_get(value, i), levels - 1))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (deeper_than(json_object_iter_value(at), levels - 1))
            return true;
    return false;
}

json_t *json_parse_object(const void *data, size_t size, const char *what, GError **error)
{
    const char *text = text_skip_bom(size ? data : "", &size);
    json_error_t cause;
    g_autoptr(json_t) value = json_loadb(text, size, JSON_ALLOW_NUL | JSON_DECODE_ANY, &cause);
    if (text_is_utf16(text, size)) {
        fail(error, ERROR_INVALID, "%s is saved as UTF-16. Save it as UTF-8.", what);
    } else if (value ? deeper_than(value, JSON_MAX_DEPTH) : json_error_code(&cause) == json_error_stack_overflow) {
        fail(error, ERROR_INVALID, "%s is nested more than %d levels deep.", what, JSON_MAX_DEPTH);
    } else if (!value) {
        g_autofree char *detail = text_visible(cause.text, -1);
        fail(error, ERROR_INVALID, "%s is not valid JSON: line %d, column %d: %s.", what, cause.line, cause.column,
             detail);
    } else if (!json_is_object(value)) {
        fail(error, ERROR_INVALID, "%s must be a JSON object: {...}.", what);
    } else {
        return g_steal_pointer(&value);
    }
    return NULL;
}

json_t *json_parse_bytes(GBytes *bytes, const char *what, GError **error)
{
    return json_parse_object(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), what, error);
}

bool json_check_values(GBytes *bytes, gint64 most, const char *what, GError **error)
{
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    if ((gint64)size <= most)
        return true;
    gint64 count = 0;
    bool quoted = false;
    for (size_t i = 0; i < size && count <= most; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else
            count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    if (count > most)
        return fail(error, ERROR_INVALID, "%s holds more than %" G_GINT64_FORMAT " JSON values. Leave some out.", what,
                    most);
    return true;
}

json_t *json_member(const json_t *object, const char *key)
{
    json_t *members = (json_t *)object;
    json_t *value = json_object_get(members, key);
    for (void *at = json_object_iter(members); at && !value; at = json_object_iter_next(members, at))
        if (g_ascii_strcasecmp(json_object_iter_key(at), key) == 0)
            value = json_object_iter_value(at);
    return json_is_null(value) ? NULL : value;
}

json_t *json_text(const char *data, gssize size)
{
    g_autofree char *valid = g_utf8_make_valid(data ? data : "", data ? size : 0);
    return json_string_nocheck(valid);
}

json_t *json_words(char *const *words)
{
    json_t *list = words ? json_array() : json_null();
    for (; words && *words; words++)
        json_array_append_new(list, json_text(*words, -1));
    return list;
}

json_t *json_plain_number(double value)
{
    return value == trunc(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}

static int append(const char *data, size_t size, void *text)
{
    g_string_append_len(text, data, (gssize)size);
    return 0;
}

static GString *dump(const json_t *value)
{
    GString *text = g_string_sized_new(256);
    /* 15 digits print 0.1 as 0.1; whatever must be exact travels as a fraction in a string. */
    if (json_dump_callback(value, append, text, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) != 0)
        g_error("a JSON value cannot be written");
    return text;
}

char *json_print(const json_t *value)
{
    return g_string_free(dump(value), FALSE);
}

GBytes *json_line(const json_t *value)
{
    return g_string_free_to_bytes(g_string_append_c(dump(value), '\n'));
}
