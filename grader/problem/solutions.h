/* The solutions that come with a package, and what its author expects of each. */
#pragma once

#include "grader/problem/solution.h"

typedef struct {
    GPtrArray *list;                        /* of Solution */
    char *input_validator, *input_language; /* what tests.json has under "inputs"; each may be NULL */
    bool has_total_weight;
    mpq_t total_weight; /* what tests.json says the weights add up to */
} Solutions;

/* Those that the reader found, or from tests/tests.json, or else from submissions/, or else the reference solution. */
Solutions *solutions_read(const Package *package, GError **error);

/* Adds the input validator of tests.json, if there is one, to the package's. */
void solutions_give_validator(const Solutions *solutions, Package *package);

void solutions_free(Solutions *solutions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solutions, solutions_free)
