/* What an exercise's expected outputs tell about each other, and about its way to compare. */
#pragma once

#include "grader/problem/package.h"
#include "runner/build/language.h"

/* For a stage that has all its outputs. With `ends-with`, it takes the solution's prompts out of those that were
 * generated, and notes in settings.json where one answer is the end of another. It warns of answers that
 * do not suit the way to compare. */
bool answers_settle(Package *package, const Languages *languages, const Stage *stage, GError **error);
