/* testlib's row of conventions.c. */
#pragma once

#include "runner/judge/trial.h"

/* In the validator's working folder: what a checker judges, and what an interactor leaves for one. */
#define TESTLIB_OUTPUT "output"

void testlib_prepare(ValidatorCall *call, const Meta *submission);
bool testlib_read(const ValidatorCall *call, CaseOutcome *outcome, GError **error);
