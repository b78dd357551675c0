/* Comparing and cleaning the names that people give to files, exercises and themselves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Only the letters and digits, in lower case and without accents: "Día 1" and "dia_1" both give "dia1". */
char *name_fold(const char *name);

/* The folded words: "ana_SumTest2" has ana, sum, test and 2. */
GStrv name_words(const char *name);

/* Whether the folded name `wanted` is one word of `name`, or several in a row. */
bool name_has_words(const char *name, const char *wanted);

/* The last part of a path, up to its first dot. */
char *name_stem(const char *path);

/* A file's name without the " (2)" that a browser adds to a copy; and, if `renumbered`, without Canvas's "-1". */
char *name_without_copy_mark(const char *path, bool renumbered);

/* One part of a path that needs no quotes in a shell. */
char *name_for_file(const char *name);
