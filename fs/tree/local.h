/* The tree of this machine's core. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/core/core.h"
#include "runner/judge/language.h"

Tree *local_tree_new(Core *core, const Languages *languages);
