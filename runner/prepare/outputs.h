/* Running a package's own solutions while it is prepared, and making the outputs that it lacks. */
#pragma once

#include "grader/problem/package.h"
#include "runner/judge/judge.h"

/* Runs a job, in any language. Fails, saying why, unless it compiles and every case that it runs is AC. */
bool prepare_run_job(const Package *package, const Languages *languages, const Job *job, GError **error);

/* The same for the package's file or folder `name`. `job` has all but the source, and may leave out the language. */
bool prepare_run_solution(const Package *package, const char *name, const Languages *languages, Job job,
                          GError **error);

/* Whether some case has no output, and the package a reference solution to make it. */
bool prepare_lacks_outputs(const Package *package);
bool prepare_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error);

/* A case's expected output in the stage. Writing one also writes the copy that an exercise hands out. */
GBytes *prepare_read_output(const Package *package, const Stage *stage, const Case *item, GError **error);
bool prepare_write_output(const Package *package, const Stage *stage, const Case *item, GBytes *content,
                          GError **error);

/* What an exercise's reference solution prints on one case; NULL if it does not run to its end. */
GBytes *prepare_try_case(const Package *package, const Languages *languages, const Stage *stage, const Case *item);
