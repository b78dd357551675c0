/* Reading a run's files, however large they are and however many read them.
 *
 * A small file is read at once. A large one is copied out of the store by another thread, into a temporary file without
 * a name. That is mapped, and shared by all who read the file until the last of them lets go. */
#pragma once

#include "grader/core/core.h"
#include "grader/core/sight.h"
#include "grader/store/records.h"

typedef struct RunFiles RunFiles;

typedef enum {
    RUN_FILE_SOURCE,
    RUN_FILE_DETAILS,
    RUN_FILE_REPORT,
    RUN_FILE_LOGS,
    RUN_FILE_LOGS_GZIP,
    RUN_FILE_OUTPUTS,
} RunFileKind;

/* Gets either borrowed content or an error, which is ERROR_NOT_FOUND for a file that is not there to be seen. */
typedef void (*RunFileDone)(GBytes *content, const GError *error, void *data);

RunFiles *run_files_new(Core *core);

/* After every read has had its answer. */
void run_files_free(RunFiles *files);

/* Each calls `done` once, now or later. run_files_read is for all the other kinds, as someone with `sight` sees them.
 */
void run_files_read_source(RunFiles *files, gint64 run_id, RunFileDone done, void *data);
void run_files_read(RunFiles *files, const Result *result, RunFileKind kind, Sight sight, RunFileDone done, void *data);

/* One of the files of a project, by a name that core_file_size knows. */
void run_files_read_submitted(RunFiles *files, const Run *run, const char *name, RunFileDone done, void *data);
