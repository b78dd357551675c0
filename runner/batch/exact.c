/* JSON whose numbers keep every digit. jansson checks the text; the numbers are then taken from it again, in order. */
#include "runner/batch/exact.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/base/text.h"

/* Opens the text of a number. It is never part of UTF-8. */
#define NUMBER_MARK '\xff'

enum {
    ROUNDED_PLACES = 15,
    ITEM_DEPTH = 2 /* inside a list that is a member of the outermost object */
};

typedef struct {
    const char *at, *end;
} Cursor;

static bool starts_number(char c)
{
    return c == '-' || g_ascii_isdigit(c);
}

/* Steps over one string, one number or one other byte, and returns where it began. */
static const char *take_token(Cursor *cursor)
{
    const char *start = cursor->at, *at = start + 1;
    if (*start == '"') {
        while (at < cursor->end && *at != '"')
            at += *at == '\\' && at + 1 < cursor->end ? 2 : 1;
        at += at < cursor->end;
    } else if (starts_number(*start)) {
        while (at < cursor->end && (starts_number(*at) || *at == '.' || *at == '+' || g_ascii_tolower(*at) == 'e'))
            at++;
    }
    cursor->at = at;
    return start;
}

static json_t *number_new(const char *digits, size_t size)
{
    g_autofree char *marked = g_strdup_printf("%c%.*s", NUMBER_MARK, (int)size, digits);
    return json_string_nocheck(marked);
}

/* Takes `value`, and returns it with each number as the text has it. jansson keeps members in the text's order. */
static json_t *restore_numbers(json_t *value, Cursor *cursor)
{
    if (json_is_number(value)) {
        const char *start = take_token(cursor);
        while (!starts_number(*start))
            start = take_token(cursor);
        json_decref(value);
        return number_new(start, cursor->at - start);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set_new(value, i, restore_numbers(json_incref(json_array_get(value, i)), cursor));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_object_iter_set_new(value, at, restore_numbers(json_incref(json_object_iter_value(at)), cursor));
    return value;
}

json_t *exact_parse(const char *text, size_t size, const char *what, GError **error)
{
    json_error_t cause;
    g_autoptr(json_t) value = json_loadb(
        text, size, JSON_ALLOW_NUL | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &cause);
    if (json_is_object(value))
        return restore_numbers(g_steal_pointer(&value), &(Cursor){text, text + size});
    g_autofree char *detail = text_visible(cause.text, -1);
    if (value)
        fail(error, ERROR_INVALID, "%s must be a JSON object: {...}.", what);
    else
        fail(error, ERROR_INVALID, "%s is not valid JSON: column %d: %s.", what, cause.column, detail);
    return NULL;
}

static int depth_change(char c)
{
    return (c == '{' || c == '[') - (c == '}' || c == ']');
}

/* Steps to the end of the object that has just been opened. */
static void take_object(Cursor *cursor)
{
    for (gint64 depth = 1; depth > 0 && cursor->at < cursor->end;)
        depth += depth_change(*take_token(cursor));
}

/* Steps over the comma after an item of a list, if there is one. */
static void take_comma(Cursor *cursor)
{
    while (cursor->at < cursor->end && g_ascii_isspace(*cursor->at))
        cursor->at++;
    cursor->at += cursor->at < cursor->end && *cursor->at == ',';
}

json_t *exact_parse_outline(const char *text, size_t size, const char *what, ExactVisit visit, void *data,
                            GError **error)
{
    g_autoptr(GString) outline = g_string_new(NULL);
    gint64 depth = 0;
    bool in_list = false;
    for (Cursor cursor = {text, text + size}; cursor.at < cursor.end;) {
        const char *start = take_token(&cursor);
        if (*start == '{' && depth == ITEM_DEPTH && in_list) {
            take_object(&cursor);
            if (visit && !visit(start, cursor.at - start, data, error))
                return NULL;
            take_comma(&cursor);
            continue;
        }
        in_list = depth < ITEM_DEPTH ? *start == '[' : in_list;
        depth += depth_change(*start);
        g_string_append_len(outline, start, cursor.at - start);
    }
    return exact_parse(outline->str, outline->len, what, error);
}

static void print_array(GString *out, const json_t *array)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++)
        exact_print(g_string_append(out, i ? "," : ""), json_array_get(array, i));
    g_string_append_c(out, ']');
}

static void print_object(GString *out, json_t *object)
{
    const char *key, *separator = "";
    json_t *value;
    g_string_append_c(out, '{');
    json_object_foreach (object, key, value) {
        g_autoptr(json_t) name = json_string_nocheck(key);
        exact_print(g_string_append(out, separator), name);
        exact_print(g_string_append_c(out, ':'), value);
        separator = ",";
    }
    g_string_append_c(out, '}');
}

void exact_print(GString *out, const json_t *value)
{
    if (json_is_array(value)) {
        print_array(out, value);
    } else if (json_is_object(value)) {
        print_object(out, (json_t *)value);
    } else if (exact_digits(value)) {
        g_string_append(out, exact_digits(value));
    } else {
        g_autofree char *text = json_print(value);
        g_string_append(out, text);
    }
}

const char *exact_digits(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && *text == NUMBER_MARK ? text + 1 : NULL;
}

const char *exact_string(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && *text != NUMBER_MARK && strlen(text) == json_string_length(value) ? text : NULL;
}

/* How many decimal places write the value exactly. False if it repeats for ever. */
static bool count_places(const mpq_t value, size_t *places)
{
    mpz_t rest, five;
    mpz_init(rest);
    mpz_init_set_ui(five, 5);
    size_t fives = mpz_remove(rest, mpq_denref(value), five), twos = mpz_scan1(rest, 0);
    bool ends = mpz_popcount(rest) == 1;
    mpz_clears(rest, five, NULL);
    *places = ends ? MAX(MAX(twos, fives), 1) : ROUNDED_PLACES;
    return ends;
}

void exact_set(json_t *object, const char *key, const mpq_t value)
{
    size_t places;
    bool ends = count_places(value, &places);
    g_autofree char *digits = fraction_places(value, places);
    g_autofree char *other = g_strconcat(key, "_exact", NULL);
    json_object_set_new(object, key, number_new(digits, strlen(digits)));
    if (ends)
        json_object_del(object, other);
    else
        json_object_set_new(object, other, fraction_exact_json(value));
}

bool exact_get(const json_t *object, const char *key, mpq_t value)
{
    g_autofree char *other = g_strconcat(key, "_exact", NULL);
    const char *digits = exact_digits(json_object_get(object, key));
    const char *fraction = exact_string(json_object_get(object, other));
    if (!fraction)
        return fraction_parse(value, digits);
    g_autofree char *rounded = fraction_parse(value, fraction) ? fraction_places(value, ROUNDED_PLACES) : NULL;
    return rounded && g_strcmp0(rounded, digits) == 0;
}

void sum_init(Sum *sum)
{
    sum->events = 0;
    mpq_init(sum->amount);
}

void sum_clear(Sum *sum)
{
    mpq_clear(sum->amount);
}

void sum_write(const Sum *sum, json_t *object)
{
    g_autofree char *events = g_strdup_printf("%" G_GINT64_FORMAT, sum->events);
    json_object_set_new(object, "events", number_new(events, strlen(events)));
    exact_set(object, "amount", sum->amount);
}

bool sum_add(Sum *sum, const json_t *object)
{
    const char *digits = exact_digits(json_object_get(object, "events"));
    gint64 events;
    g_auto(Fraction) amount;
    mpq_init(amount);
    if (!digits || !g_ascii_string_to_signed(digits, 10, 0, G_MAXINT64 - sum->events, &events, NULL) ||
        !exact_get(object, "amount", amount))
        return false;
    sum->events += events;
    mpq_add(sum->amount, sum->amount, amount);
    return true;
}
