/* For `compare: ends-with`: whether the text before an answer is a prompt, or makes it another answer.
 * In both functions, `at` is the offset in `output` at which the expected words begin. */
#pragma once

#include "grader/problem/exercise.h"

/* The characters with which a prompt or a label ends. */
#define PROMPT_ENDS ":?>="

/* The two words that meet there, in lower case, with a space or a newline between: "not prime". NULL if nothing comes
 * before. */
char *lead_in_joint(GBytes *output, size_t at);

bool lead_in_changes_answer(const Exercise *exercise, GBytes *output, size_t at);
