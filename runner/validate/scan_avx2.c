/* The scanner for AVX2. Only its own functions are compiled for that unit, so the program starts on any processor. */
#include "runner/validate/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,popcnt")))
typedef guint8 Vector __attribute__((vector_size(32)));

/* For each set of lanes out of eight, their numbers in order, one a byte: the shuffle that gathers them. */
static guint64 gathers[256];

__attribute__((constructor)) static void fill_gathers(void)
{
    for (unsigned keep = 1; keep < G_N_ELEMENTS(gathers); keep++)
        gathers[keep] = gathers[keep & (keep - 1)] << 8 | __builtin_ctz(keep);
}

TARGET static inline guint32 top_bits(Vector lanes)
{
    return (guint32)_mm256_movemask_epi8((__m256i)lanes);
}

/* The low eight lanes. */
TARGET static inline size_t store_eight(guint8 *out, __m128i lanes, guint8 keep)
{
    _mm_storel_epi64((__m128i *)out, _mm_shuffle_epi8(lanes, _mm_loadl_epi64((const __m128i *)&gathers[keep])));
    return __builtin_popcount(keep);
}

TARGET static inline size_t store_kept(guint8 *out, Vector lanes, guint32 keep)
{
    __m128i low = _mm256_castsi256_si128((__m256i)lanes), high = _mm256_extracti128_si256((__m256i)lanes, 1);
    size_t written = store_eight(out, low, keep);
    written += store_eight(out + written, _mm_srli_si128(low, 8), keep >> 8);
    written += store_eight(out + written, high, keep >> 16);
    return written + store_eight(out + written, _mm_srli_si128(high, 8), keep >> 24);
}

#include "runner/validate/scan_vector.h"

const TextScanner SCANNER_AVX2 = {"avx2", common_prefix, graphic_prefix, count, squeeze};
#endif
