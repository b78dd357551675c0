/* From a job's source or files, and what its problem says, to the Project that is built. */
#pragma once

#include "runner/judge/judge.h"

/* Files that are no program in this language still give a Project, which has a fault. NULL is a fault of ours. */
Project *submission_project(const Job *job, const Languages *languages, GError **error);

/* Adds the files below the host's `top`/`folder`, by their names from `top`. Unlike gathering, this leaves nothing out:
 * a teacher may provide an object file, or a lone folder. */
bool submission_read_folder(FileSet *files, const char *top, const char *folder, GError **error);
