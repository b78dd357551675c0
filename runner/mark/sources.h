/* sources/, for a similarity checker; and twins, which are programs that are the same but for white space. */
#pragma once

#include "runner/mark/programs.h"

void sources_note_twin(Marking *marking, Student *student, const StudentProgram *program);

/* The others who handed in this program, as a list in words; or NULL. A student's own team does not count. */
char *sources_twins_of(const Marking *marking, const Student *student, const StudentProgram *program);

/* Writes a program's code, and nothing else of it. */
bool sources_write(const Marking *marking, const Student *student, const StudentProgram *program, GError **error);

/* A file of code as a person would read it: a notebook is its code cells. `name`, if given, gets the name for that. */
GBytes *sources_text(const NamedFile *file, char **name);
