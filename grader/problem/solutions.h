/* The solutions that come with a package, and what its author expects of each. */
#pragma once

#include "grader/problem/package.h"
#include "grader/score/verdict.h"

#define VERDICT_BIT(verdict) (1U << (verdict))
#define ANY_VERDICT (VERDICT_BIT(VERDICT_COUNT) - 1)

typedef struct {
    char *name;     /* as the author writes it: the filename in tests.json, or the path below submissions/ */
    char *file;     /* its name in the package */
    char *language; /* NULL only if there is an obstacle */
    char *obstacle; /* why no machine could check it, as a sentence; or NULL */

    char *expected;     /* in a word or two */
    unsigned verdicts;  /* the set of those that agree */
    double least, most; /* the scores that agree */
    bool partial;       /* and the score must be neither 0 nor 1 */
} Solution;

typedef struct {
    GPtrArray *list; /* of Solution */
    bool has_total_weight;
    mpq_t total_weight; /* what tests.json says the weights add up to */
} Solutions;

/* From submissions/ in ICPC's layout; otherwise from tests/tests.json or, lacking that, the reference solution. */
Solutions *solutions_read(const Package *package, GError **error);
void solutions_free(Solutions *solutions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solutions, solutions_free)
