/* Reading a token of any length as a double, piece by piece, correctly rounded.
 * The forms are 12, -.5, +5., 1e-3 and 0x1.8p3. Infinities, NaNs and values too large for a double are not numbers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Rounding to a double never depends on more than 768 significant digits and on whether any later one is not 0. */
#define NUMBER_DIGITS 800

typedef enum {
    NUMBER_START,
    NUMBER_MANTISSA,
    NUMBER_EXPONENT_START,
    NUMBER_EXPONENT_SIGNED,
    NUMBER_EXPONENT,
    NUMBER_BAD,
} NumberState;

typedef struct {
    NumberState state;
    bool negative, hex, has_point, negative_exponent;
    gint64 seen;  /* digits in the mantissa */
    gint64 point; /* the mantissa is 0.DIGITS times the base to this power */
    gint64 exponent;
    size_t count;
    char digits[NUMBER_DIGITS + 1];
} NumberText;

void number_reset(NumberText *number);
void number_feed(NumberText *number, const guint8 *text, size_t size);
bool number_value(const NumberText *number, double *value);

/* A whole text at once. */
bool number_parse(const char *text, double *value);
