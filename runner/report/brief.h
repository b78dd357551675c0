/* A result in a few words, for one cell of a table or a page. The texts may hold any bytes but NUL. */
#pragma once

#include "grader/score/result.h"

/* Why a case object is not AC: its first difference, its crash or its validator's message. May be empty. */
char *brief_case(const json_t *one);

/* Why a settled result is not AC: the compiler's first error, or the first case that failed. May be empty. */
char *brief_result(const json_t *result);
