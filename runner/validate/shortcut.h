/* Skipping, within the two windows, stretches that are sure to match.
 *
 * A shortcut starts and stops between tokens, and never decides against an output: whatever it cannot prove, it
 * leaves for token.h. So it can change how long a comparison takes and nothing else. */
#pragma once

#include "runner/validate/token.h"

/* Starts as zeros, and is carried from call to call. */
typedef struct {
    size_t span;
    /* A stretch of the expected side's window with no ASCII separator, which is not searched again for each of its
     * tokens. A refill moves the reader back before `barren_from`. */
    const guint8 *barren_from, *barren_to;
} Shortcuts;

void shortcut_take(Side *expected, Side *output, Shortcuts *state);
