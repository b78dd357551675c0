/* Several versions of one source in a hand-in: words.py beside "words (1).py", words.ipynb or old/words.py.
 * The judge takes the one with the plainest name, which may not be the one that the student meant. */
#pragma once

#include "grader/files/fileset.h"
#include "runner/mark/homework.h"

/* Two such versions that differ, as "words (1).py and words.py"; or NULL. */
char *versions_find(const Homework *homework, const HomeworkExercise *exercise, const FileSet *files);

/* The files without the other versions of `chosen`. */
FileSet *versions_keep(const Homework *homework, const HomeworkExercise *exercise, const FileSet *files,
                       const char *chosen);
