/* A case of a CMS communication task: the problem's manager, and the submission's processes, joined by FIFOs. */
#pragma once

#include "runner/judge/job.h"

/* As checker_interact. `report` is that of the process that failed, or else of the first. */
bool manager_run(JobGrading *grading, const Trial *trial, SandboxReport *report, CaseOutcome *outcome, GError **error);
