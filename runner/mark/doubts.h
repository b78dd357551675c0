/* When a result may not be what the student deserves. Such work gets no mark until a person has looked. */
#pragma once

#include "runner/mark/scorecard.h"

/* For a mark that has its result and what that earns: the question, or NULL. It may set `evidence` too. */
char *doubts_find(ExerciseMark *mark);

/* Whether there is a result, and it is a JE or a VE. */
bool doubts_is_fault(const json_t *result);
