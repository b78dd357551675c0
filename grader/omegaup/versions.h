/* The problem versions that have been fetched, for the loader's thread. Two caches drop what was used least recently:
 * the folders in STATE/fetched, within input_cache, and in memory what their settings.json says (Slow, above all). */
#pragma once

#include "grader/omegaup/site.h"
#include "grader/problem/problem.h"

typedef struct Versions Versions;

/* Takes stock of the folder, and clears away what a crash left there. */
Versions *versions_new(Site *site);
void versions_free(Versions *versions);

/* Counts a folder that gitserver_fetch has made. */
void versions_add(Versions *versions, const char *version);

/* ERROR_NOT_FOUND if it must be fetched, or fetched again because it was damaged. */
Problem *versions_open(Versions *versions, const char *alias, const char *version, GError **error);

/* Removes folders until the rest fit, but none that an unfinished run needs. False if they do not fit yet. */
bool versions_trim(Versions *versions);
