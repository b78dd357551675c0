/* What a compiler made of some sources, and how to run it under a problem's limits. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/command.h"

typedef struct {
    const Language *language;
    char *main, *main_class;
    CacheEntry *entry; /* its files, held for as long as it lives */

    Meta meta;          /* the compiler's */
    char *messages;     /* the compiler's; any bytes */
    const char *origin; /* for the log */
    const char *note;   /* for its author, about the source; or NULL */

    GStrv command, environment; /* once loaded */
    SandboxLimits limits;
} Program;

Program *program_new(const Language *language);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

bool program_compiled(const Program *program);

/* The host folder of its files. */
char *program_folder(const Program *program);

/* Gives the sandbox a new box that holds this program, to be run under `limits`. */
bool program_load(Program *program, Sandbox *sandbox, const Limits *limits, GError **error);

/* A run of the loaded program, with no input yet. It borrows from the program. */
SandboxRun program_run(const Program *program, Pulse pulse);

/* The report of such a run, with the language's own signs of failure taken into account. */
Meta program_meta(const Program *program, const SandboxReport *report);
