/* Making a text file of a package the same whichever system saved it. */
#pragma once

#include <glib.h>

typedef enum {
    NORMALISE_NOTHING,
    NORMALISE_LINE_ENDS, /* UTF-8 with no byte-order mark, and LF for CRLF and lone CR */
    NORMALISE_OMEGAUP,   /* also no blanks at the end of a line, and a final LF */
} Normalisation;

/* Takes `content`. What is not text (it has a NUL, or is neither UTF-8 nor marked UTF-16 or UTF-32) comes back as it
 * is. */
GBytes *normalise(GBytes *content, Normalisation how);
