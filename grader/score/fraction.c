/* Exact scores, as GMP fractions. */
#include "grader/score/fraction.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* Past these a number is no score, and would cost time out of proportion to its text. */
enum {
    MAX_TEXT = 4096,
    MAX_EXPONENT = 400
};

static const unsigned long ROUND_DENOMINATORS[] = {1, 100, 1000, 720, 5040, 40320, 3628800};

/* The shortest decimal that reads back as `value`, which is what its author wrote. */
static void set_shortest_decimal(mpq_t out, double value)
{
    static const char *const FORMATS[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, FORMATS[i], value), NULL) == value)
            break;
    fraction_parse(out, text);
}

void fraction_snap(mpq_t out, double value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROUND_DENOMINATORS); i++) {
        double scaled = value * (double)ROUND_DENOMINATORS[i];
        if (fabs(scaled) < 0x1p53 && fabs(scaled - round(scaled)) <= 1e-6) {
            mpz_set_d(mpq_numref(out), round(scaled));
            mpz_set_ui(mpq_denref(out), ROUND_DENOMINATORS[i]);
            mpq_canonicalize(out);
            return;
        }
    }
    set_shortest_decimal(out, value);
}

static bool parse_ratio(mpq_t out, const char *text)
{
    size_t above = strspn(text, DIGITS);
    if (above == 0 || text[above] != '/')
        return false;
    const char *below = text + above + 1;
    if (below[strspn(below, DIGITS)] || !below[strspn(below, "0")])
        return false;
    return mpq_set_str(out, text, 10) == 0;
}

static bool parse_decimal(mpq_t out, const char *text)
{
    size_t whole = strspn(text, DIGITS);
    const char *decimals = text + whole + (text[whole] == '.');
    size_t places = strspn(decimals, DIGITS);
    const char *rest = decimals + places;
    gint64 exponent = 0;
    if (whole + places == 0)
        return false;
    if (*rest && (g_ascii_tolower(*rest) != 'e' ||
                  !g_ascii_string_to_signed(rest + 1, 10, -MAX_EXPONENT, MAX_EXPONENT, &exponent, NULL)))
        return false;

    g_autofree char *digits = g_strdup_printf("%.*s%.*s", (int)whole, text, (int)places, decimals);
    exponent -= (gint64)places;
    mpz_set_str(mpq_numref(out), digits, 10);
    mpz_ui_pow_ui(mpq_denref(out), 10, ABS(exponent));
    if (exponent > 0) {
        mpz_mul(mpq_numref(out), mpq_numref(out), mpq_denref(out));
        mpz_set_ui(mpq_denref(out), 1);
    }
    return true;
}

bool fraction_parse(mpq_t out, const char *text)
{
    if (!text || strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
        return false;
    const char *magnitude = text + (*text == '-' || *text == '+');
    if (!parse_ratio(out, magnitude) && !parse_decimal(out, magnitude))
        return false;
    mpq_canonicalize(out);
    if (*text == '-')
        mpq_neg(out, out);
    return true;
}

bool fraction_from_json(mpq_t out, const json_t *value)
{
    if (json_is_string(value))
        return strlen(json_string_value(value)) == json_string_length(value) &&
               fraction_parse(out, json_string_value(value));
    if (json_is_number(value))
        fraction_snap(out, json_number_value(value));
    return json_is_number(value);
}

static char *integer_text(const mpz_t value)
{
    return mpz_get_str(g_malloc(mpz_sizeinbase(value, 10) + 2), 10, value);
}

char *fraction_text(const mpq_t value)
{
    g_autofree char *above = integer_text(mpq_numref(value));
    g_autofree char *below = integer_text(mpq_denref(value));
    return g_strconcat(above, "/", below, NULL);
}

/* |value| in units of 10^-places, to the nearest; but what is not whole never rounds to a whole number. */
static char *scaled_digits(const mpq_t value, size_t places)
{
    mpz_t unit, scaled, rest;
    mpz_inits(unit, scaled, rest, NULL);
    mpz_ui_pow_ui(unit, 10, places);
    mpz_mul(scaled, mpq_numref(value), unit);
    mpz_abs(scaled, scaled);
    mpz_tdiv_qr(scaled, rest, scaled, mpq_denref(value));
    if (mpz_sgn(rest) != 0) {
        mpz_mul_2exp(rest, rest, 1);
        bool rounds_up = mpz_cmp(rest, mpq_denref(value)) >= 0 || mpz_divisible_p(scaled, unit);
        mpz_add_ui(rest, scaled, 1);
        if (rounds_up && !mpz_divisible_p(rest, unit))
            mpz_swap(scaled, rest);
    }
    char *digits = integer_text(scaled);
    mpz_clears(unit, scaled, rest, NULL);
    return digits;
}

char *fraction_places(const mpq_t value, size_t places)
{
    g_autofree char *digits = scaled_digits(value, places);
    GString *text = g_string_new(NULL);
    for (size_t width = strlen(digits); width <= places; width++)
        g_string_append_c(text, '0');
    g_string_append(text, digits);
    g_string_insert_c(text, (gssize)(text->len - places), '.');
    while (text->str[text->len - 1] == '0')
        g_string_truncate(text, text->len - 1);
    if (text->str[text->len - 1] == '.')
        g_string_truncate(text, text->len - 1);
    if (mpq_sgn(value) < 0)
        g_string_prepend_c(text, '-');
    return g_string_free(text, FALSE);
}

char *fraction_decimal(const mpq_t value)
{
    return fraction_places(value, 6);
}

json_t *fraction_json(const mpq_t value)
{
    if (mpz_cmp_ui(mpq_denref(value), 1) == 0 && mpz_fits_slong_p(mpq_numref(value)))
        return json_integer(mpz_get_si(mpq_numref(value)));
    /* Dividing rounds to the nearest double, where mpq_get_d would turn 1/10 into 0.09999999999999999. */
    bool small = mpz_sizeinbase(mpq_numref(value), 2) <= 53 && mpz_sizeinbase(mpq_denref(value), 2) <= 53;
    double near = small ? mpz_get_d(mpq_numref(value)) / mpz_get_d(mpq_denref(value)) : mpq_get_d(value);
    return json_real(CLAMP(near, -1e308, 1e308));
}

json_t *fraction_exact_json(const mpq_t value)
{
    g_autofree char *text = fraction_text(value);
    return json_string_nocheck(text);
}
