/* The harnesses that a driver of ours runs. Each is a row of harness.c. */
#pragma once

#include "runner/suites/harness.h"

TestReport *pytest_run(const SuiteJob *job, const GPtrArray *ids, GError **error);
TestReport *junit_run(const SuiteJob *job, const GPtrArray *ids, GError **error);

/* Debian's. NULL-terminated. */
extern const char *const JUNIT_JARS[];
