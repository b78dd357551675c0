/* Exact scores, as GMP fractions. */
#pragma once

#include <gmp.h>
#include <stdbool.h>

#include "grader/base/json.h"

/* `g_auto(Fraction) x; mpq_init(x);` clears itself at the end of the scope. */
typedef mpq_t Fraction;
static inline void fraction_clear(Fraction *value)
{
    mpq_clear(*value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fraction, fraction_clear)

/* A finite weight or score as omegaUp reads it: snapped to a round denominator if one is near, else the exact decimal.
 */
void fraction_snap(mpq_t out, double value);

/* Exactly "3", "-0.25", "1e-3" or "5/2", with no snapping. */
bool fraction_parse(mpq_t out, const char *text);

/* A JSON number (snapped) or a string for fraction_parse. */
bool fraction_from_json(mpq_t out, const json_t *value);

char *fraction_text(const mpq_t value);    /* "1/3", "1/1" */
char *fraction_decimal(const mpq_t value); /* "0.333333", "1": at most six places, and only 1 prints as "1" */
json_t *fraction_json(const mpq_t value);  /* an integer when whole */

/* fraction_decimal with at most this many places (one or more); and fraction_text as a JSON string. */
char *fraction_places(const mpq_t value, size_t places);
json_t *fraction_exact_json(const mpq_t value);
