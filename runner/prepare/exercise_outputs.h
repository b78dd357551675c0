/* Making an exercise's missing .out files, by running its solution as a submission would be run. */
#pragma once

#include "grader/problem/package.h"
#include "runner/judge/judge.h"

/* On a stage that package_stage has filled. */
bool exercise_make_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error);

/* Grades a teacher's own program, and fails unless it passes every case that the job runs. The first takes the program
 * from the file or folder `name` of the package. */
bool exercise_run_solution(const Package *package, const char *name, const Languages *languages, Job job,
                           GError **error);
bool exercise_run_job(const Package *package, const Languages *languages, const Job *job, GError **error);
