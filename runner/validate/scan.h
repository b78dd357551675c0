/* The loops over bytes that comparing spends its time in: once in plain C, and again for each vector unit.
 * None reads outside the bytes that it is given. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* How far past `want` a squeeze may write. */
#define SQUEEZE_SLACK 32

/* Copying text so that each run of white space after a token becomes one blank, and leading white space vanishes. */
typedef struct {
    guint8 first_space; /* white space is 9 to 13, and from this byte to 32 */
    bool lower;         /* whether A to Z become a to z */
    size_t want;        /* stop once this many bytes are written */
} Squeeze;

typedef struct {
    size_t read, written; /* a vector unit may leave the last few bytes unread */
} Squeezed;

typedef struct {
    const char *name;
    size_t (*common_prefix)(const guint8 *a, const guint8 *b, size_t size);
    size_t (*graphic_prefix)(const guint8 *text, size_t size);                  /* bytes from 33 to 127 */
    size_t (*count)(const guint8 *text, size_t size, guint8 mask, guint8 bits); /* where (byte & mask) == bits */
    Squeezed (*squeeze)(const Squeeze *how, const guint8 *text, size_t size, guint8 *out);
} TextScanner;

extern const TextScanner SCANNER_PORTABLE, SCANNER_SSE2, SCANNER_AVX2;

/* Those that this processor can run, fastest first, ending with the portable one and NULL. */
const TextScanner *const *scanners_available(void);

static inline bool squeeze_is_space(const Squeeze *how, guint8 byte)
{
    return (byte >= '\t' && byte <= '\r') || (byte >= how->first_space && byte <= ' ');
}
