/* The twelve verdicts. */
#pragma once

#include <gmp.h>
#include <stdbool.h>

/* From worst to best, so the worse of two is the smaller. */
typedef enum {
    VERDICT_JE,
    VERDICT_CE,
    VERDICT_RFE,
    VERDICT_VE,
    VERDICT_MLE,
    VERDICT_RTE,
    VERDICT_TLE,
    VERDICT_OLE,
    VERDICT_WA,
    VERDICT_PA,
    VERDICT_AC,
    VERDICT_OK, /* ran cleanly and is not validated yet; never a run's final verdict */
    VERDICT_COUNT,
} Verdict;

const char *verdict_name(Verdict verdict);    /* "TLE" */
const char *verdict_meaning(Verdict verdict); /* "time limit exceeded" */
bool verdict_parse(const char *name, Verdict *verdict);

/* WA for 0, AC for 1 and PA in between. */
Verdict verdict_of_score(const mpq_t score);
