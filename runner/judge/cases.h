/* Grading a job's cases, once its program is loaded or its outputs are unpacked. */
#pragma once

#include "runner/judge/job.h"

/* Runs those that no earlier attempt has done, and gives the settled result. NULL is a fault. */
json_t *cases_grade(JobGrading *grading, GError **error);
