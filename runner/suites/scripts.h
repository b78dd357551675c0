/* The harnesses that a teacher writes. Each is a row of harness.c. */
#pragma once

#include "runner/suites/harness.h"

/* A `run` script, or a C driver. */
TestReport *script_run(const SuiteJob *job, const GPtrArray *ids, GError **error);

TestReport *autograder_run(const SuiteJob *job, const GPtrArray *ids, GError **error);
