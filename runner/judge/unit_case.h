/* A case that is a unit test. Its whole suite runs when its first case is judged. */
#pragma once

#include "runner/judge/job.h"

bool unit_case_judge(JobGrading *grading, const Trial *trial, CaseOutcome *outcome, GError **error);

/* Whether the problem is a Gradescope autograder, which takes a submission's files and builds them itself. */
bool unit_case_builds_itself(const Problem *problem);
