/* One of a package's solutions, as what a Job grades. */
#pragma once

#include "grader/problem/package.h"
#include "runner/judge/judge.h"

/* Sets the job's source, or its files if `name` is a folder. The job borrows `name`; job_release frees the rest. */
bool solution_job_read(Job *job, const Package *package, const char *name, GError **error);
