/* Excerpts: the bounded parts of a case's input, expected output and output that a result keeps, to teach with.
 *
 * One is a JSON object. `before` and `after` are the text on either side of a place, `line` is the number of the
 * first line, and `cut_before` and `cut_after` say that there was more. */
#pragma once

#include "grader/base/json.h"

/* Around the byte offset `at`. */
json_t *excerpt_new(GBytes *text, size_t at);

/* Where `at` is in `text`, from 1; a column counts characters. */
void excerpt_locate(GBytes *text, size_t at, gint64 *line, gint64 *column);

/* Appends a case's `shown` member to a report: what the program was given, and the two outputs side by side. Any
 * member may be absent, or hold anything that its schema allows. */
void excerpts_describe(GString *out, const char *indent, const json_t *shown);
