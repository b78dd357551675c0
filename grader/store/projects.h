/* The rows of a run that is a set of files. Its source is their zip; these rows answer what needs no unpacking. */
#pragma once

#include "grader/files/fileset.h"
#include "grader/store/db.h"

typedef struct {
    bool language_is_given; /* by the request; else the files and the problem tell it, anew at each rejudge */
    bool needs_make;
} ProjectRow;

void store_add_project(Db *db, gint64 run_id, const FileSet *files, ProjectRow row);
void store_update_project(Db *db, gint64 run_id, ProjectRow row);
ProjectRow store_project(Db *db, gint64 run_id);

/* The project's files, each with no content. */
FileSet *store_project_names(Db *db, gint64 run_id);

gint64 store_project_file_size(Db *db, gint64 run_id, const char *name); /* -1 if there is no such file */

/* The first file's name that is not before `from`, bytewise; or NULL. */
char *store_project_file_from(Db *db, gint64 run_id, const char *from);
