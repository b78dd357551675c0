/* A run's logs.txt and files.zip, with omegaUp's names. Every call does nothing when `artifacts` is NULL. */
#pragma once

#include "runner/build/program.h"

typedef struct Artifacts Artifacts;

Artifacts *artifacts_new(void);

/* Frees them, giving both files. */
void artifacts_finish(Artifacts *artifacts, GBytes **logs, GBytes **files);

/* One line of the log. */
void artifacts_log(Artifacts *artifacts, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* FOLDER/compile.out, .err and .meta, and a line of the log. */
void artifacts_add_compilation(Artifacts *artifacts, const char *folder, const Program *program);

/* PREFIX+NAME.out, from the start of the file `output`; NAME.err, which may be NULL; and NAME.meta. */
void artifacts_add_run(Artifacts *artifacts, const char *prefix, const char *name, int output, GBytes *errors,
                       const Meta *meta);

/* From the second pass of a multi-pass case on, its files go into a folder passN/. */
void artifacts_set_pass(Artifacts *artifacts, int pass);
