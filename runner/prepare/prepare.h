/* From a package as its author has it to a problem version. */
#pragma once

#include "grader/contest/contest.h"
#include "grader/problem/package.h"
#include "runner/build/language.h"

/* Reads a folder, zip or tar.gz, runs what the package needs run (missing .out files, a derived time limit), and
 * leaves the version in `store`. The same package gives the same version again, without running anything.
 * A bad package is refused whole, with the file and the fix; `label` is what the message calls it.
 * The package's warnings are logged each time.
 * Blocks; suits any thread; starts a sandbox only if it needs one. */
Problem *prepare_problem(const char *path, const char *label, const Settings *settings, const Languages *languages,
                         const char *store, GError **error);

/* Its two steps, for a caller that wants the package too. */
Package *prepare_open(const char *path, const char *label, const Settings *settings, const Languages *languages,
                      const char *store, GError **error);
Problem *prepare_package(Package *package, const char *label, const Languages *languages, const char *store,
                         GError **error);

/* Between the two: gives the package the limits that a contest's list of problems states for it. */
void prepare_take_limits(Package *package, const ContestProblem *listed);

/* Also between the two: lays a contest's rules for languages over the package's own. */
bool prepare_take_terms(Package *package, const ContestTerms *terms, GError **error);

/* The store of the commands that have no daemon: `problems` in the cache folder. */
char *prepare_cache_store(const Settings *settings);

/* Puts the label before a refusal, and spells out any control character that it quotes from the package. */
void prepare_label_error(GError **error, const char *label);
