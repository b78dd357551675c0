/* The ledger's line for an attempt that has ended. For use inside a transaction. */
#pragma once

#include "grader/core/runs.h"

void attempt_record_success(Core *core, const Claim *claim, const Run *run, const Conclusion *conclusion);
void attempt_record_failure(Core *core, const Claim *claim, const Run *run, const char *reason);
