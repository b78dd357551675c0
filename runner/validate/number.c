/* Reading a token of any length as a double. */
#include "runner/validate/number.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

/* No input is long enough to bring a larger exponent back into range. */
#define EXPONENT_CAP ((gint64)1 << 56)

void number_reset(NumberText *number)
{
    memset(number, 0, offsetof(NumberText, digits));
}

static void add_digit(NumberText *number, char digit)
{
    number->seen++;
    if (digit == '0' && number->count == 0) {
        number->point -= number->has_point;
        return;
    }
    number->point += !number->has_point;
    if (number->count < NUMBER_DIGITS || (number->count == NUMBER_DIGITS && digit != '0'))
        number->digits[number->count++] = digit;
}

static NumberState step_mantissa(NumberText *number, char c)
{
    if (number->hex ? g_ascii_isxdigit(c) : g_ascii_isdigit(c)) {
        add_digit(number, c);
    } else if (c == '.' && !number->has_point) {
        number->has_point = true;
    } else if (g_ascii_tolower(c) == 'x' && number->seen == 1 && !number->count && !number->has_point && !number->hex) {
        number->hex = true;
        number->seen = 0;
    } else {
        return number->seen && g_ascii_tolower(c) == (number->hex ? 'p' : 'e') ? NUMBER_EXPONENT_START : NUMBER_BAD;
    }
    return NUMBER_MANTISSA;
}

static NumberState step(NumberText *number, char c)
{
    bool sign = c == '-' || c == '+';
    if (sign && number->state == NUMBER_START) {
        number->negative = c == '-';
        return NUMBER_MANTISSA;
    }
    if (sign && number->state == NUMBER_EXPONENT_START) {
        number->negative_exponent = c == '-';
        return NUMBER_EXPONENT_SIGNED;
    }
    if (number->state <= NUMBER_MANTISSA)
        return step_mantissa(number, c);
    if (!g_ascii_isdigit(c))
        return NUMBER_BAD;
    number->exponent = MIN(number->exponent * 10 + (c - '0'), EXPONENT_CAP);
    return NUMBER_EXPONENT;
}

void number_feed(NumberText *number, const guint8 *text, size_t size)
{
    for (size_t i = 0; i < size && number->state != NUMBER_BAD; i++)
        number->state = step(number, (char)text[i]);
}

bool number_value(const NumberText *number, double *value)
{
    if (number->state != NUMBER_EXPONENT && (number->state != NUMBER_MANTISSA || !number->seen || number->hex))
        return false;
    gint64 exponent = number->point * (number->hex ? 4 : 1) + number->exponent * (number->negative_exponent ? -1 : 1);
    char text[NUMBER_DIGITS + 64];
    g_snprintf(text, sizeof text, "%s%s0.%.*s%c%" G_GINT64_FORMAT, number->negative ? "-" : "", number->hex ? "0x" : "",
               (int)number->count, number->digits, number->hex ? 'p' : 'e', exponent);
    *value = g_ascii_strtod(text, NULL);
    return isfinite(*value);
}

bool number_parse(const char *text, double *value)
{
    NumberText number;
    number_reset(&number);
    number_feed(&number, (const guint8 *)text, strlen(text));
    return number_value(&number, value);
}
