/* The three shortcuts: identical bytes, the same but for spacing and ASCII case, and plain decimals that are close. */
#include "runner/validate/shortcut.h"

#include <math.h>

/* Text is squeezed a span at a time. The span grows while that works, so little is wasted where it does not. */
enum {
    LEAST_SPAN = 32,
    MOST_SPAN = 4096
};

/* So many digits fit in 63 bits; and so many, in a double. */
enum {
    QUICK_DIGITS = 18,
    EXACT_DIGITS = 15
};

static const double POWERS_OF_TEN[QUICK_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

static size_t at_hand(const Side *side)
{
    return side->reader.end - side->reader.next;
}

static void note_barren(Shortcuts *state, const guint8 *from, size_t size)
{
    if (size > LEAST_SPAN) {
        state->barren_from = from;
        state->barren_to = from + size;
    }
}

static bool is_barren(Shortcuts *state, const guint8 *next)
{
    if (!state->barren_to)
        return false;
    if (next < state->barren_from || next >= state->barren_to)
        state->barren_to = NULL;
    state->barren_from = next;
    return state->barren_to != NULL;
}

static void skip_identical(Side *a, Side *b, Shortcuts *state)
{
    const guint8 *text = a->reader.next;
    size_t same = a->scanner->common_prefix(text, b->reader.next, MIN(at_hand(a), at_hand(b)));
    /* In a very long token, looking forward for a separator is much quicker than looking back. */
    if (same > MOST_SPAN && !a->rules->only_numerals && a->scanner->graphic_prefix(text + 1, same - 1) == same - 1)
        return;
    size_t whole = same;
    while (whole > 0 && !a->rules->separates[text[whole - 1]])
        whole--;
    note_barren(state, text + whole, same - whole);
    a->reader.next += whole;
    b->reader.next += whole;
}

/* Moves on by as many bytes as it took to write the first `written` of a squeeze. */
static void advance_squeezed(Side *side, const Squeeze *how, Squeezed done, size_t written)
{
    const guint8 *text = side->reader.next;
    while (done.written > written) {
        done.read--;
        done.written -= !squeeze_is_space(how, text[done.read]) || !squeeze_is_space(how, text[done.read - 1]);
    }
    side->reader.next += done.read;
}

/* Squeezing knows only ASCII, which is enough: what lies between two blanks splits further in the same way on both
 * sides. */
static void skip_respaced(Side *a, Side *b, Shortcuts *state)
{
    size_t *span = &state->span;
    guint8 text_a[MOST_SPAN + SQUEEZE_SLACK], text_b[MOST_SPAN + SQUEEZE_SLACK];
    Squeeze how = {a->rules->separates[0x1c] ? 0x1c : ' ', a->rules->caseless, MAX(*span, LEAST_SPAN)};
    for (;; how.want = *span) {
        /* Whatever one side writes past the other's end has to be taken back byte by byte. */
        how.want = MIN(how.want, at_hand(b));
        Squeezed done_a = a->scanner->squeeze(&how, a->reader.next, at_hand(a), text_a);
        how.want = MIN(how.want, done_a.written);
        Squeezed done_b = b->scanner->squeeze(&how, b->reader.next, at_hand(b), text_b);
        size_t shorter = MIN(done_a.written, done_b.written);
        size_t same = a->scanner->common_prefix(text_a, text_b, shorter), whole = same;
        while (whole > 0 && text_a[whole - 1] != ' ')
            whole--;
        *span = same < shorter ? LEAST_SPAN : CLAMP(2 * *span, 2 * LEAST_SPAN, MOST_SPAN);
        if (whole == 0) {
            if (!state->barren_to)
                note_barren(state, a->reader.next, same);
            return;
        }
        advance_squeezed(a, &how, done_a, whole);
        advance_squeezed(b, &how, done_b, whole);
        if (same < shorter)
            return;
    }
}

typedef struct {
    double value;
    double error; /* how far it may be from the correctly rounded one */
} Estimate;

static inline const guint8 *add_digits(const guint8 *text, guint64 *mantissa)
{
    for (unsigned digit; (digit = *text - (unsigned)'0') < 10; text++)
        *mantissa = *mantissa * 10 + digit;
    return text;
}

/* Reads the next token if it is a plain decimal that ends inside the window. Returns its end, or NULL. */
static inline const guint8 *estimate_next(const bool *separates, const guint8 *text, const guint8 *end, Estimate *out)
{
    while (text < end && separates[*text])
        text++;
    bool negative = *text == '-';
    guint64 mantissa = 0;
    const guint8 *first = text + negative, *point = add_digits(first, &mantissa);
    const guint8 *decimals = point + (*point == '.');
    guint64 whole_part = mantissa;
    text = add_digits(decimals, &mantissa);
    size_t whole = point - first, places = text - decimals, digits = whole + places;
    if (digits == 0 || whole > QUICK_DIGITS || text == end || !separates[*text])
        return NULL;
    out->error = 0;
    if (digits > QUICK_DIGITS) {
        places = QUICK_DIGITS - whole;
        mantissa = whole_part;
        for (size_t i = 0; i < places; i++)
            mantissa = mantissa * 10 + (decimals[i] - '0');
        out->error = 2 / POWERS_OF_TEN[places];
    }
    out->value = (double)((gint64)mantissa * (1 - 2 * negative)) / POWERS_OF_TEN[places];
    if (digits > EXACT_DIGITS)
        out->error += fabs(out->value) * 1e-15;
    return text;
}

/* Stricter than both rules for numbers, by more than rounding can make up. */
static inline bool surely_close(const Rules *rules, Estimate expected, Estimate output)
{
    double distance = fabs(expected.value - output.value) + expected.error + output.error;
    double scaled = rules->relative * (fabs(expected.value) - expected.error);
    double allowed = output.value != 0 && scaled > rules->absolute && rules->relative > 0 ? scaled : rules->absolute;
    return distance * (1 + 1e-14) <= allowed;
}

static void skip_close_numbers(Side *expected, Side *output)
{
    const Rules rules = *expected->rules;
    const guint8 *at_expected = expected->reader.next, *at_output = output->reader.next;
    for (;;) {
        Estimate a, b;
        const guint8 *after_a = estimate_next(rules.separates, at_expected, expected->reader.end, &a);
        const guint8 *after_b = estimate_next(rules.separates, at_output, output->reader.end, &b);
        if (!after_a || !after_b || !surely_close(&rules, a, b))
            break;
        at_expected = after_a;
        at_output = after_b;
    }
    expected->reader.next = at_expected;
    output->reader.next = at_output;
}

void shortcut_take(Side *expected, Side *output, Shortcuts *state)
{
    reader_fill(&expected->reader, 1);
    reader_fill(&output->reader, 1);
    if (is_barren(state, expected->reader.next))
        return;
    skip_identical(expected, output, state);
    if (expected->rules->exact_space)
        return;
    if (expected->rules->numbers == NUMBERS_AS_TEXT)
        skip_respaced(expected, output, state);
    else
        skip_close_numbers(expected, output);
}
