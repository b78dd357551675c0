/* One attempt's files, unpacked and cleaned, before they are divided among the exercises. */
#pragma once

#include "grader/files/fileset.h"
#include "runner/mark/export.h"
#include "runner/mark/homework.h"

typedef struct {
    FileSet *files;       /* an archive has become a folder of its name; may be empty */
    GPtrArray *documents; /* the names of PDFs and the like, which are not among the files */
    GPtrArray *unpacked;  /* those folders, each with its slash, outermost first */
    char *fault;          /* why some or all of it could not be opened; or NULL */
} Bundle;

/* What is wrong with the attempt is the bundle's `fault`, and never an error. */
Bundle *bundle_open(const Homework *homework, const CourseExport *export, const ExportAttempt *attempt);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* By a file's name: whether it is in some programming language, also with a stray .txt; and that or a header. */
bool bundle_is_source(const Homework *homework, const char *name);
bool bundle_is_code(const Homework *homework, const char *name);
bool bundle_has_code(const Homework *homework, const FileSet *files);

/* Whether some other file has this name in it. */
bool bundle_mentions(const FileSet *files, const char *name);
