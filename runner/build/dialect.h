/* Just enough of each language's syntax to tell which of several sources is the program. */
#pragma once

#include "runner/build/language.h"

/* A comment or a string. */
typedef struct {
    const char *open, *close;
    bool is_string;
} TextSpan;

typedef struct {
    const char *suffix;    /* of the languages that it describes */
    const TextSpan *spans; /* ends with an empty one */
    const char *program;   /* a regular expression that a program has, outside comments and strings */
    const char *imports;   /* one whose first group holds the names of other sources, or NULL */
    bool is_script;        /* any source can be run, with or without a main */
    bool has_one_main;     /* two mains cannot be parts of one program */
} Dialect;

/* A language of the configuration, with a suffix of its own, gets one by which every source is a program. */
const Dialect *dialect_of(const Language *language);

bool dialect_is_c(const Dialect *dialect); /* or C++ */

/* Whether a file of this name is one of the language's sources. */
bool dialect_takes(const Language *language, const char *name);

/* A copy of the text with spaces for its comments and, if asked, for its strings. Lines stay where they are. */
char *dialect_blank(const Dialect *dialect, const char *text, bool strings_too);
