/* What the two halves of the ICPC reader share: icpc.c reads problem.yaml and the validator, icpc_data.c data/. */
#pragma once

#include "grader/problem/package.h"

typedef struct {
    Package *package;
    bool legacy;           /* the format before 2023-07 */
    bool scoring;          /* not pass-fail */
    bool validator_scores; /* problem.yaml says that the validator writes score.txt */
} Icpc;

/* Adds the groups and cases. The manifest has its validator already. */
bool icpc_read_data(const Icpc *icpc, GError **error);
