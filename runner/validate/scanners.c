/* Choosing a scanner at run time. */
#include "runner/validate/scan.h"

const TextScanner *const *scanners_available(void)
{
#ifdef __x86_64__
    static const TextScanner *const ALL[] = {&SCANNER_AVX2, &SCANNER_SSE2, &SCANNER_PORTABLE, NULL};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt") ? ALL : ALL + 1;
#else
    static const TextScanner *const ALL[] = {&SCANNER_PORTABLE, NULL};
    return ALL;
#endif
}
