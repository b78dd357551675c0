/* Skipping, within the two windows, stretches that are sure to match.
 *
 * A shortcut starts and stops between tokens, and never decides against an output: whatever it cannot prove, it
 * leaves for token.h. So it can change how long a comparison takes and nothing else. */
#pragma once

#include "runner/validate/token.h"

/* `span` starts at 0 and is carried from call to call. */
void shortcut_take(Side *expected, Side *output, size_t *span);
