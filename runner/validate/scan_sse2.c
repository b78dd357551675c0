/* The scanner for SSE2, which every x86-64 processor has. */
#include "runner/validate/scan.h"

#ifdef __x86_64__
#include <emmintrin.h>
#include <string.h>

#define TARGET
typedef guint8 Vector __attribute__((vector_size(16)));

static inline guint32 top_bits(Vector lanes)
{
    return (guint32)_mm_movemask_epi8((__m128i)lanes);
}

/* SSE2 cannot shuffle bytes, so each unwanted lane is closed up by storing the lanes behind it one place earlier. */
static inline size_t store_kept(guint8 *out, Vector lanes, guint32 keep)
{
    const Vector padded[2] = {lanes};
    size_t dropped = 0;
    memcpy(out, &lanes, sizeof lanes);
    for (guint32 drop = keep ^ 0xffff; drop; drop &= drop - 1, dropped++) {
        size_t lane = __builtin_ctz(drop);
        memcpy(out + lane - dropped, (const guint8 *)padded + lane + 1, sizeof lanes);
    }
    return sizeof lanes - dropped;
}

#include "runner/validate/scan_vector.h"

const TextScanner SCANNER_SSE2 = {"sse2", common_prefix, graphic_prefix, count, squeeze};
#endif
