/* jansson, with this project's conventions for reading and writing. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define JSON_MAX_DEPTH 64

/* Parses a JSON object as a user may have saved it (a byte-order mark is fine; so is \u0000).
 * `what` names the input in the ERROR_INVALID message, which also gives line and column. */
json_t *json_parse_object(const void *data, size_t size, const char *what, GError **error);
json_t *json_parse_bytes(GBytes *bytes, const char *what, GError **error);

/* Before parsing what a peer sent: a value of two bytes takes hundreds once parsed. Too many is ERROR_INVALID. */
bool json_check_values(GBytes *bytes, gint64 most, const char *what, GError **error);

/* The member with this key in any letter case, as omegaUp reads JSON. NULL if it is absent or null. */
json_t *json_member(const json_t *object, const char *key);

/* A string from any bytes: what is not UTF-8 becomes U+FFFD. A negative size means up to the NUL. */
json_t *json_text(const char *data, gssize size);

/* An array of these texts; or null, for NULL. */
json_t *json_words(char *const *words);

/* A number that prints without a fraction when it is whole. */
json_t *json_plain_number(double value);

/* One compact line. json_line ends it with a newline; json_print does not. */
char *json_print(const json_t *value);
GBytes *json_line(const json_t *value);
