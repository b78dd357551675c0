/* overrides.csv: the teacher's own decisions, which are read at each run. docs/mark.md has the format. */
#pragma once

#include "runner/mark/homework.h"
#include "runner/mark/students.h"

#define OVERRIDES_FILE "overrides.csv"
#define OVERRIDES_HEADINGS "id,problem,mark,days_late,main,note\n"
#define WHOLE_HOMEWORK (-1)

/* Gives each of `students` theirs. A missing file has none. The first fault refuses the whole file. */
bool overrides_read(const char *path, const Homework *homework, GPtrArray *students, GError **error);

/* For an exercise's index, or WHOLE_HOMEWORK; NULL if there is none. With one exercise, all are that one's. */
const MarkOverride *overrides_find(const Student *student, int exercise);
