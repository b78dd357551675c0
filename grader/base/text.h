/* Users' text on its way in and out: it stays text on a terminal and in a spreadsheet. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Steps over a UTF-8 byte-order mark, shortening *size. */
const char *text_skip_bom(const char *data, size_t *size);
bool text_is_utf16(const char *data, size_t size);

/* One line of valid UTF-8 in which controls, invisible characters and invalid bytes are spelled out
 * (\n, \x1b, \u200b). A negative size means up to the NUL. text_visible_lines keeps newlines and tabs. */
char *text_visible(const char *data, gssize size);
char *text_visible_lines(const char *data, gssize size);

/* A user's text for a message: as text_visible gives it, but only its start if it is long. */
char *text_quote(const char *text);

/* A copy of about `most` bytes at most. What is left out is the middle, as a message ends with the way out. */
char *text_shorten(const char *text, size_t most);

/* Appends one CSV field, quoted as needed, that no spreadsheet takes for a formula. */
void text_append_csv(GString *row, const char *field);

/* The entry of a NULL-terminated list that `word` is most likely a slip for, or NULL. */
const char *text_nearest(const char *word, const char *const *known);

/* Formatted text, without its NUL. */
GBytes *text_bytes(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For sorting an array of strings, bytewise. */
int text_compare_pointers(const void *one, const void *other);
