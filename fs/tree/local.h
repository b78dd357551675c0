/* The tree of this machine's core. */
#pragma once

#include "fs/tree/packages.h"
#include "fs/tree/tree.h"
#include "grader/core/run_files.h"

/* `packages` is copied. */
Tree *local_tree_new(Core *core, RunFiles *files, const PackageIntake *packages);
