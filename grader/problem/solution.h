/* One solution that comes with a package, and what its author expects of it. */
#pragma once

#include "grader/problem/package.h"
#include "grader/score/verdict.h"

#define VERDICT_BIT(verdict) (1U << (verdict))
#define ANY_VERDICT (VERDICT_BIT(VERDICT_COUNT) - 1)

/* What is expected on the cases of one group. */
typedef struct {
    char *pattern;                /* for fnmatch: the name of a case or a folder, with dots for slashes */
    unsigned permitted, required; /* sets of verdicts: for every case, and for at least one */
} GroupExpectation;

typedef struct {
    char *name;     /* as the author writes it: the filename in tests.json, or the path below submissions/ */
    char *file;     /* its name in the package */
    char *language; /* NULL only if there is an obstacle */
    char *obstacle; /* why no machine could check it, as a sentence; or NULL */

    char *expected;     /* in a word or two */
    unsigned verdicts;  /* the set of those that agree */
    unsigned tolerated; /* those that cases may have besides, so long as one case has a verdict that agrees */
    double least, most; /* the scores that agree */
    bool partial;       /* and the score must be neither 0 nor 1 */
    bool untimed;       /* a derived time limit must not depend on it */
    GArray *by_group;   /* of GroupExpectation */
    char *unchecked;    /* a key that expects what is not checked, or NULL */
} Solution;

/* Anything agrees with a new one. Without a language it has an obstacle. */
Solution *solution_new(const char *name, const char *file, const char *language);
void solution_free(Solution *solution);

void solution_expect(Solution *solution, const char *expected, unsigned verdicts);
void solution_obstruct(Solution *solution, const char *reason);
