/* From sources to a Program, in the sandbox, through the cache of compiled programs. For one thread at a time. */
#pragma once

#include "runner/build/program.h"

typedef struct Compiler Compiler;

typedef struct {
    Project *project;
    bool shared;  /* if another runner is compiling the same, wait for that rather than compile it twice */
    bool in_bulk; /* as in a Job */
    Pulse pulse;
} Order;

Compiler *compiler_new(const Settings *settings, GError **error);
void compiler_free(Compiler *compiler);

/* A project that has a fault, or does not compile, still gives a Program, which says so; NULL is a fault. */
Program *compiler_build(Compiler *compiler, Sandbox *sandbox, const Order *order, GError **error);

/* Tries what every build needs of the machine: room in the cache, and a box that runs a program. */
bool compiler_check(Compiler *compiler, Sandbox *sandbox, GError **error);
