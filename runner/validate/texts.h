/* An exercise's six ways to compare, on texts that are in memory. docs/exercise-reference.md says what each accepts. */
#pragma once

#include "grader/problem/exercise.h"

typedef struct {
    bool differs;
    bool has_place;                /* false where no one place is to blame, as with a regular expression */
    size_t expected_at, output_at; /* the byte offsets of the first difference */
} TextDifference;

/* An expected text with a NUL is no text, and is compared byte for byte.
 * Fails only if a regular expression is invalid, or too costly on this output. */
bool texts_compare(const Exercise *exercise, GBytes *expected, GBytes *output, TextDifference *difference,
                   GError **error);

/* Whether the output's last words are the expected ones, whatever comes first. If so, `at` is where they begin. */
bool texts_find_ending(GBytes *expected, GBytes *output, size_t *at);
