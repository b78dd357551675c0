/* Cases whose files are not named NAME.in: input1.txt, I.1, or 01 with 01.a. */
#pragma once

#include "grader/problem/package.h"

/* The Pairs in `folder`, or in its input/ and output/, by the first spelling in which some input has its output; each
 * stem is the case's number. Empty if there are none. An output with no input is refused. */
GPtrArray *spellings_pairs(const Package *package, const char *folder, GError **error);
