/* From a language's row to a run of the sandbox, and from the sandbox's report to a meta object. */
#pragma once

#include "grader/base/digest.h"
#include "grader/files/fileset.h"
#include "grader/problem/problem.h"
#include "grader/score/outcome.h"
#include "runner/build/language.h"
#include "runner/sandbox/sandbox.h"

/* Where a compiler works, below the scratch folder; and where what it left there is shown to the program. */
#define WORK_NAME "work"
#define WORK_FOLDER SANDBOX_SCRATCH "/" WORK_NAME
#define PROGRAM_FOLDER "/program"

/* The most threads and processes that a program has at once. */
#define MAX_THREADS 128

/* Called often while a job waits for a process, as SandboxRun's `tick` is; false cancels the job. May be empty. */
typedef struct {
    bool (*tick)(void *data);
    void *data;
} Pulse;

/* What the placeholders stand for. One that is NULL stands for nothing. */
typedef struct {
    const char *folder; /* for "./" at the start of a word */
    const char *main, *main_class, *header, *precompiled, *prelinked;
    GStrv sources;
    gint64 memory;   /* bytes */
    gint64 headroom; /* bytes of spare address space, if that is capped; otherwise 0 */
} Placeholders;

GStrv command_expand(GStrv words, const Placeholders *values);
GStrv command_environment(const Language *language, const Placeholders *values);

/* An array of SandboxFile that lays the set out in `folder`, which may be "". It borrows the contents. */
GArray *command_files(const FileSet *set, const char *folder);

/* Changes with the words, the environment, the support files and the installed version of the tool that they start. */
Digest command_digest(GStrv words, const Language *language);

/* Everything but `argv`, `env` and `files`. */
SandboxRun command_compiler_run(gint64 time, gint64 memory, Pulse pulse);

Meta command_meta(const SandboxReport *report);

/* omegaUp's sandbox report, the `key:value` lines of a .meta file. */
GBytes *command_meta_text(const Meta *meta);

/* "exceeded its time limit", "exited with status 3": what a process that is not OK did. */
char *command_failure_text(const Meta *meta);

bool bytes_contain(GBytes *bytes, const char *text);

/* As a string; a NUL becomes a space. */
char *bytes_text(GBytes *bytes);
