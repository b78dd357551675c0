/* Asking an input validator about one input. */
#pragma once

#include "grader/problem/input_validator.h"
#include "runner/judge/judge.h"

typedef struct {
    const char *name; /* of the case */
    GStrv arguments;
    SandboxData input, answer;
} InputQuestion;

/* The judge must have the program loaded. `complaint` gets NULL for a valid input, and else what the validator did and
 * said. A validator in Python that lacks a module, or is in Python 2 without saying so, is ERROR_NOT_FOUND, as it has
 * said nothing of the input. */
bool input_check(Judge *judge, const Program *program, InputConvention convention, const InputQuestion *question,
                 char **complaint, GError **error);
