/* A collection: a folder of packages, each of which is a problem under its own name, its alias. */
#pragma once

#include "grader/base/settings.h"

typedef struct {
    char *alias;
    char *path;
} CollectionEntry;

/* The alias in ALIAS.zip, ALIAS.tar.gz, ALIAS.tgz or ALIAS.tar, in any letter case; NULL for any other name. */
char *package_alias(const char *name);

/* The packages of a folder, as CollectionEntry. A path that is itself a package is a collection of one.
 * What looks like a package but is left out is logged. `extensions` is as for package_open. */
GPtrArray *collection_list(const char *path, const Settings *settings, GHashTable *extensions, GError **error);

/* collection_list is quick, but for a folder that it must read whole to tell what it is. For such a folder, this gives
 * every entry that it might list; for any other, NULL. */
GPtrArray *collection_candidates(const char *path, const Settings *settings, GHashTable *extensions);

/* The path of the package with this alias, or NULL. */
char *collection_find(const char *path, const char *alias);
