/* JSON whose numbers keep every digit, which jansson's doubles would not: 0.1 and 0.2 must add up to 0.3.
 *
 * Such a number is held as its text, in a jansson string that no parsed string can equal. So read members with the
 * functions here, and print with exact_print. */
#pragma once

#include "grader/score/fraction.h"

/* Parses an object. `what` names the text in the ERROR_INVALID message. A repeated key is an error. */
json_t *exact_parse(const char *text, size_t size, const char *what, GError **error);

/* The same for a large object, leaving out the objects in its lists: each goes, as text, to `visit` (if not NULL). */
typedef bool (*ExactVisit)(const char *text, size_t size, void *data, GError **error);
json_t *exact_parse_outline(const char *text, size_t size, const char *what, ExactVisit visit, void *data,
                            GError **error);

/* Appends a value, compactly. */
void exact_print(GString *out, const json_t *value);

/* A number as it was written, and a string without NUL. Both give NULL for any other value. */
const char *exact_digits(const json_t *value);
const char *exact_string(const json_t *value);

/* Writes a decimal under `key`. If none is exact, as for a third, it also writes "n/d" under KEY_exact. */
void exact_set(json_t *object, const char *key, const mpq_t value);
bool exact_get(const json_t *object, const char *key, mpq_t value);

/* The members `events` and `amount`. */
typedef struct {
    gint64 events;
    mpq_t amount;
} Sum;

void sum_init(Sum *sum);
void sum_clear(Sum *sum);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sum, sum_clear)

void sum_write(const Sum *sum, json_t *object);

/* Adds an object's members. False, with nothing added, if they are absent or no such numbers. */
bool sum_add(Sum *sum, const json_t *object);
