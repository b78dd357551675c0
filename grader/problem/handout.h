/* A problem's handout: all of its package that a contestant may read, laid out in one way whatever the format.
 *
 *     statement.md, statement.pdf ...   or a folder statement/, with the pictures
 *     samples/                          an exercise has visible/ instead
 *     starter/
 *
 * It is kept apart from the version, so that mending a statement changes nothing that is judged. */
#pragma once

#include "grader/problem/package.h"
#include "grader/problem/problem.h"

/* Below a store of versions. Each handout is an immutable folder there, named by the hash of its content. */
#define HANDOUTS_FOLDER ".handouts"

/* Makes the handout, durably, and gives its name. Blocks; suits any thread. */
char *handout_make(const Package *package, const Problem *version, const char *store, GError **error);

/* The title that the package gives itself, or NULL. */
char *handout_title(const Package *package, const Problem *version);
