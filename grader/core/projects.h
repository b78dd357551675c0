/* Runs that are sets of files: which language they are, and what files they have. */
#pragma once

#include "grader/core/core.h"
#include "grader/problem/problem.h"
#include "grader/store/projects.h"
#include "grader/store/records.h"

/* Works out row->needs_make and, unless it is given, the run's language. That is "" if the files make up no single
 * program, which any runner of projects reports as CE. Returns false if they hold no program at all. */
bool project_survey(Core *core, Run *run, const FileSet *files, const Problem *problem, ProjectRow *row,
                    GError **error);

/* In a transaction: the same for a stored run that moves to another version. It does nothing to a single source. */
void project_survey_again(Core *core, Run *run, const Problem *problem);

/* The files of a stored project. */
gint64 core_file_size(Core *core, const Run *run, const char *name); /* -1 if there is no such file */
char *core_file_from(Core *core, const Run *run, const char *from);  /* the first name not before that, or NULL */
