/* A submission's run on one case, with that case's arguments and files if it has any. */
#pragma once

#include "runner/judge/trial.h"

typedef struct {
    SandboxRun run; /* with no input or output yet. It borrows from the program, and from the rest. */
    GStrv command;
    GArray *files;
} CaseRun;

/* Fills a zeroed CaseRun. */
bool case_run_prepare(CaseRun *prepared, const Program *program, const Trial *trial, GError **error);
void case_run_clear(CaseRun *prepared);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseRun, case_run_clear)

/* NAME.in or NAME.out; or with `inner`, a file below NAME.files or NAME.expect. */
GBytes *case_read_file(const Trial *trial, const char *suffix, const char *inner, GError **error);
