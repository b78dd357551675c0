/* From what a person hands in to a FileSet.
 *
 * Every way in ends in the same steps. Litter is left out (litter.h), a link becomes a copy of the file that it points
 * to, and the folders that only wrap the rest are taken off the names. What is left must be within max_project and
 * max_project_files. A hand-in that is only an archive in an archive is unpacked again.
 *
 * A refusal names the file and the fix; the caller says which hand-in it was. These functions block, and suit any
 * thread but the core's. */
#pragma once

#include "grader/base/settings.h"
#include "grader/files/fileset.h"

/* Whether a name ends in .zip, .tar.gz or .tgz, in any letter case. `stem`, if given, gets the length of the rest. */
bool gather_is_archive(const char *name, size_t *stem);

/* One hand-in, whole. A folder's own name counts as a wrapping folder. */
FileSet *fileset_from_archive(GBytes *archive, const Settings *settings, GError **error);
FileSet *fileset_from_folder(const char *folder, const Settings *settings, GError **error);

/* A hand-in, piece by piece. Each piece goes at `name`, or at the top if that is "". */
typedef struct Gatherer Gatherer;

/* `code_page` is that of old zips' names, or NULL for the usual one. Both arguments must outlive the gatherer. */
Gatherer *gatherer_new(const Settings *settings, const char *code_page);
void gatherer_free(Gatherer *gatherer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gatherer, gatherer_free)

bool gather_file(Gatherer *gatherer, const char *name, GBytes *content, GError **error);
bool gather_link(Gatherer *gatherer, const char *name, const char *target, GError **error);
bool gather_archive(Gatherer *gatherer, const char *name, GBytes *archive, GError **error);
bool gather_folder(Gatherer *gatherer, const char *name, const char *folder, GError **error);

/* Ends the gathering. A hand-in with no file left is refused. */
FileSet *gather_finish(Gatherer *gatherer, GError **error);

/* The same for a hand-in that is still to be divided: wrapping folders and archives stay, and it may be empty. */
FileSet *gather_finish_as_packed(Gatherer *gatherer, GError **error);
