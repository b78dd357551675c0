/* Grading a class as a batch, and reading its results back. Each different program is a shard of one submission. */
#pragma once

#include "runner/mark/programs.h"

/* Grades each program that has no result for its exercise as that now is, or only a JE; and removes the results that
 * no program needs any more. On the way it finds the twins. */
bool results_bring_up_to_date(Marking *marking, GError **error);

/* The details.json of a program that has a language. */
json_t *results_read(const Marking *marking, const StudentProgram *program, GError **error);
