/* omegaUp's testplan: a case's name and its weight on each line. */
#pragma once

#include "grader/problem/manifest.h"

/* Sets the weight of each of the manifest's cases. The text must name all of them, and no other.
 * Adds to the manifest's warnings. */
bool testplan_apply(GBytes *text, Manifest *manifest, GError **error);
