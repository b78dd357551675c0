/* What a file's name tells, after editors and browsers have had their way with it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The lower-case extension, without its dot or a stray ".txt" after it: "py" for Sum.PY.txt. It may be "". */
char *naming_extension(const char *name);

/* The name without its folders and that extension: "Sum (2)" for src/Sum (2).py.txt. */
char *naming_stem(const char *name);

/* The same without the mark of a second copy, "-1" or " (2)": "Sum". */
char *naming_plain_stem(const char *name);

/* Whether `name`, in any folder, stands for the file `wanted`: in any letter case, and with such marks. */
bool naming_stands_for(const char *name, const char *wanted);

/* Whether it is named as its author's own test is, or lies in a folder of tests. */
bool naming_is_test(const char *name);

bool naming_is_c_source(const char *name); /* of C or C++ */
bool naming_is_c_header(const char *name);
bool naming_is_makefile(const char *name);

/* Whether it may be an answer to a problem that takes only outputs: .out, .ans or .txt. */
bool naming_is_answer(const char *name);

/* "a, b and c"; of many names, the first few and a count. `total` may be more than the array holds. */
char *naming_list(const GPtrArray *names, guint total);

/* A source by its extension, which beside another language's is no program: run.sh, or a compiler's main.d. */
bool naming_is_accessory(const char *name);
