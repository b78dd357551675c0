/* The tree of this machine's core. */
#pragma once

#include "fs/tree/packages.h"
#include "fs/tree/tree.h"

/* `packages` is copied. */
Tree *local_tree_new(Core *core, const PackageIntake *packages);
