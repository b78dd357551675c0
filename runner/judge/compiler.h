/* From sources to a Program, in the sandbox, through the cache of compiled programs. For one thread at a time. */
#pragma once

#include "runner/judge/program.h"

typedef struct Compiler Compiler;

typedef struct {
    const char *name; /* relative; the main file's extension is replaced by the language's */
    GBytes *content;
} SourceFile;

Compiler *compiler_new(const Settings *settings, GError **error);
void compiler_free(Compiler *compiler);

/* `files` has the main one first. Sources that do not compile still give a Program, which says so; NULL is a fault.
 * If another runner is compiling the same, a `shared` program waits for it; any other is compiled twice. */
Program *compiler_build(Compiler *compiler, Sandbox *sandbox, const Language *language, const SourceFile *files,
                        size_t count, bool shared, GError **error);
