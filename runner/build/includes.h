/* Which standard headers a C++ source begins with, and which sets of them repay precompiling. Any thread.
 *
 * A source may be compiled with a precompiled set only if it includes every header of that set itself, before anything
 * but comments and other standard headers. Those may come in any order, so it then sees the same names either way. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One bit for each of the headers that are slow to compile. */
typedef guint32 IncludeSet;

IncludeSet includes_at_start(GBytes *source);

/* The set's `#include` lines. */
char *includes_text(IncludeSet set);

/* The subsets that could be worth precompiling, the most useful first, as an array of IncludeSet. */
GArray *includes_choices(IncludeSet set);

/* Remembers that a source began with `wanted` and found only `served` precompiled, for the `compiler` of this name.
 * Returns a set whose absence has by now cost this process as much as building it would, or 0. With `in_bulk`, as many
 * sources again are expected. */
IncludeSet includes_note_use(const char *compiler, IncludeSet wanted, IncludeSet served, bool in_bulk);

/* Says that a set is being built, so that the sources that it would have served count for no other. */
void includes_note_build(const char *compiler, IncludeSet built);
