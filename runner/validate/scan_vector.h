/* The scanner's loops for a vector unit of any width. The file that includes this first defines:
 *
 *   TARGET                            the attribute that enables the unit
 *   Vector                            a vector of guint8
 *   top_bits(vector)                  each lane's top bit, the first lane in bit 0
 *   store_kept(out, vector, keep)     writes the lanes whose bit is set, and returns how many
 *
 * and then lists common_prefix, graphic_prefix, count and squeeze in its TextScanner. */
#pragma once

#include <string.h>

#include "runner/validate/scan.h"

#define WIDTH sizeof(Vector)
#define ALL_LANES ((guint32)(((guint64)1 << WIDTH) - 1))

TARGET static inline Vector load(const guint8 *text)
{
    Vector lanes;
    memcpy(&lanes, text, WIDTH);
    return lanes;
}

/* All ones in the lanes that lie from `first` to `last`. */
TARGET static inline Vector between(Vector lanes, guint8 first, guint8 last)
{
    return (Vector)(lanes - first <= (guint8)(last - first));
}

TARGET static size_t common_prefix(const guint8 *a, const guint8 *b, size_t size)
{
    size_t at = 0;
    for (; at + WIDTH <= size; at += WIDTH) {
        guint32 same = top_bits((Vector)(load(a + at) == load(b + at)));
        if (same != ALL_LANES)
            return at + __builtin_ctz(~same);
    }
    return at + SCANNER_PORTABLE.common_prefix(a + at, b + at, size - at);
}

TARGET static size_t graphic_prefix(const guint8 *text, size_t size)
{
    size_t at = 0;
    for (; at + WIDTH <= size; at += WIDTH) {
        guint32 graphic = top_bits(between(load(text + at), ' ' + 1, 0x7f));
        if (graphic != ALL_LANES)
            return at + __builtin_ctz(~graphic);
    }
    return at + SCANNER_PORTABLE.graphic_prefix(text + at, size - at);
}

TARGET static size_t count(const guint8 *text, size_t size, guint8 mask, guint8 bits)
{
    size_t at = 0, found = 0;
    while (at + WIDTH <= size) {
        /* Each lane counts for itself, for as long as a byte cannot overflow. */
        Vector counts = {0};
        for (size_t last = MIN(size, at + G_MAXUINT8 * WIDTH) - WIDTH; at <= last; at += WIDTH)
            counts -= (Vector)((load(text + at) & mask) == bits);
        for (size_t lane = 0; lane < WIDTH; lane++)
            found += counts[lane];
    }
    return found + SCANNER_PORTABLE.count(text + at, size - at, mask, bits);
}

TARGET static Squeezed squeeze(const Squeeze *how, const guint8 *text, size_t size, guint8 *out)
{
    const size_t want = how->want;
    const guint8 first_space = how->first_space, case_bit = how->lower ? 0x20 : 0;
    size_t read = 0, written = 0;
    for (guint32 after_space = 1; read + WIDTH <= size && written < want; read += WIDTH) {
        Vector lanes = load(text + read);
        Vector space = between(lanes, '\t', '\r') | between(lanes, first_space, ' ');
        lanes = (lanes & ~space) | (space & ' ') | (between(lanes, 'A', 'Z') & case_bit);
        guint32 spaces = top_bits(space);
        written += store_kept(out + written, lanes, ~(spaces & (spaces << 1 | after_space)) & ALL_LANES);
        after_space = spaces >> (WIDTH - 1);
    }
    return (Squeezed){read, written};
}
