/* From a source as its editor saved it to one that its compiler takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With `needs_utf8`, bytes that are not UTF-8 are replaced, and `*mended` is then set. */
GBytes *source_text(GBytes *saved, bool needs_utf8, bool *mended);
