/* The portable scanner, which the others also use for the last few bytes. */
#include "runner/validate/scan.h"

#include <string.h>

static size_t common_prefix(const guint8 *a, const guint8 *b, size_t size)
{
    size_t at = 0;
    while (at + sizeof(guint64) <= size && memcmp(a + at, b + at, sizeof(guint64)) == 0)
        at += sizeof(guint64);
    while (at < size && a[at] == b[at])
        at++;
    return at;
}

static size_t graphic_prefix(const guint8 *text, size_t size)
{
    size_t at = 0;
    while (at < size && text[at] > ' ' && text[at] < 0x80)
        at++;
    return at;
}

static size_t count(const guint8 *text, size_t size, guint8 mask, guint8 bits)
{
    size_t found = 0;
    for (size_t at = 0; at < size; at++)
        found += (text[at] & mask) == bits;
    return found;
}

static Squeezed squeeze(const Squeeze *how, const guint8 *text, size_t size, guint8 *out)
{
    Squeezed done = {0};
    for (bool after_space = true; done.read < size && done.written < how->want; done.read++) {
        guint8 byte = text[done.read];
        bool space = squeeze_is_space(how, byte);
        bool folds = how->lower && byte >= 'A' && byte <= 'Z';
        guint8 kept = folds ? byte | 0x20 : byte;
        out[done.written] = space ? ' ' : kept;
        done.written += !(space && after_space);
        after_space = space;
    }
    return done;
}

const TextScanner SCANNER_PORTABLE = {"portable", common_prefix, graphic_prefix, count, squeeze};
