/* From a source as its editor saved it to one that its compiler takes. */
#pragma once

#include "runner/build/language.h"

/* With `needs_utf8`, bytes that are not UTF-8 are replaced, and `*mended` is then set. */
GBytes *source_text(GBytes *saved, bool needs_utf8, bool *mended);

/* The same for a source in this language, where a notebook becomes its code. `*note` may get a word for its author. */
GBytes *source_code(GBytes *saved, const Language *language, const char **note);
