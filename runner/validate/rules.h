/* What a validator takes for a token, and which differing tokens it accepts. */
#pragma once

#include "runner/validate/validate.h"

typedef enum {
    NUMBERS_AS_TEXT,
    NUMBERS_OMEGAUP,
    NUMBERS_ICPC,
} NumberRule;

typedef struct {
    const bool *separates; /* by byte */
    bool only_numerals;    /* anything but digits, '.' and '-' separates */
    bool unicode;          /* Unicode's spaces separate too, and its letters have cases */
    bool caseless;
    bool exact_space; /* the separators must be the same as well */
    bool by_line;     /* the tokens must be on the same lines; then `exact_space` leaves out the ends of lines */
    bool skips_blank_lines;
    NumberRule numbers;
    double absolute, relative; /* tolerances; a negative one accepts nothing */
} Rules;

bool rules_for(const Comparison *how, Rules *rules, GError **error);

/* Whether two tokens that differ as text match as numbers. NULL stands for one that is not a number. */
bool rules_accept_numbers(const Rules *rules, const double *expected, const double *output);
