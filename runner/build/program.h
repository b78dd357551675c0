/* What a compiler made of some sources, and how to run it under a problem's limits. */
#pragma once

#include "grader/cache/cache.h"
#include "runner/build/command.h"
#include "runner/build/project.h"

typedef struct {
    const Language *language;
    Project *project;
    CacheEntry *entry; /* its files, held for as long as it lives */

    Meta meta;          /* the compiler's */
    char *messages;     /* the compiler's; any bytes */
    const char *origin; /* for the log */
    ProgramFault fault; /* if that is why it did not compile */

    GStrv command, environment; /* once loaded */
    char *imports;              /* once loaded, if it can start warm: the modules that its entry point names */
    GArray *data;               /* of SandboxFile: what its working folder holds */
    SandboxLimits limits;
} Program;

Program *program_new(Project *project);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

bool program_compiled(const Program *program);

/* The language's variables, and the project's. */
GStrv program_environment(const Program *program, const Placeholders *values);

/* The host folder of its files. */
char *program_folder(const Program *program);

/* Gives the sandbox a new box that holds this program, to be run under `limits`. */
bool program_load(Program *program, Sandbox *sandbox, const Limits *limits, GError **error);

/* Gives one more sandbox such a box, for a program that is loaded. Any thread. */
bool program_enter(const Program *program, Sandbox *sandbox, GError **error);

/* The same, in a box that shows these `count` binds besides. */
bool program_enter_with(const Program *program, Sandbox *sandbox, const SandboxBind *binds, size_t count,
                        GError **error);

/* A run of the loaded program, with its data files and no input yet. It borrows from the program. */
SandboxRun program_run(const Program *program, Pulse pulse);

/* The report of such a run, with the language's own signs of failure taken into account. */
Meta program_meta(const Program *program, const SandboxReport *report);
