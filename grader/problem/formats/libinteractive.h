/* An omegaUp package's interactive/: MODULE.idl, and the setter's Main.EXT. */
#pragma once

#include "grader/problem/package.h"

/* Takes both into the version, if the package has them. Unless settings.json has the glue, the manifest's `interactive`
 * is left with only "ModuleName" and "ParentLang", for runner/prepare/glue.c. */
bool libinteractive_read(Package *package, GError **error);

/* Whether the glue is still to be generated. */
bool libinteractive_lacks_glue(const Package *package);
