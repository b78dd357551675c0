/* Fetching a problem's version from gitserver into STATE/fetched. */
#pragma once

#include "grader/omegaup/site.h"

/* Blocks, on any thread but the core's. ERROR_INVALID means that this version will never do; any other error may
 * pass. The alias and the version must have been checked. */
bool gitserver_fetch(Site *site, const char *alias, const char *version, GError **error);
