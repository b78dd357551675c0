/* The tree of this machine's core. */
#pragma once

#include "fs/daemon/installer.h"
#include "fs/tree/tree.h"

Tree *local_tree_new(Core *core, Installer *installer);
