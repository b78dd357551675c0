/* What preparing a package needs of a Judge: running a generator, and asking the checker about an expected output.
 * A program that does not compile, or fails, is ERROR_INVALID, and the message suits a prefix that names it. */
#pragma once

#include "grader/problem/manifest.h"
#include "runner/judge/judge.h"

/* Compiles a generator, for the judge to run until its next job or generator. */
Program *generator_load(Judge *judge, Project *project, const Limits *limits, GError **error);

/* Runs it as the recipe says. Sets `input`, and `answer` if the recipe prints one. */
bool generator_run(Judge *judge, const Program *program, const Recipe *recipe, GBytes **input, GBytes **answer,
                   GError **error);

/* Fills `outcome` with what the problem's checker says of a case's own expected output. */
bool judge_own_answer(Judge *judge, const Problem *problem, size_t index, CaseOutcome *outcome, GError **error);
