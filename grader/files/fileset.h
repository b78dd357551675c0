/* A submission's files: names and contents, and nothing of how they were packed.
 *
 * A name is a relative path in UTF-8, such as "src/main.c". Files have no times or modes, and a folder exists only
 * through the files in it. So the same files are the same set, with the same digest and the same encoding, whether
 * they came as a zip, a tar.gz, a folder or JSON. gather.h makes a set from what a person hands in.
 *
 * A FileSet is reference-counted. Once nobody changes it, threads may share it. */
#pragma once

#include <stdbool.h>

#include "grader/base/digest.h"

#define FILESET_MAX_DEPTH 32 /* folders in a name */

typedef struct FileSet FileSet;

typedef struct {
    char *name;
    GBytes *content;
} NamedFile;

FileSet *fileset_new(void);
FileSet *fileset_ref(FileSet *set);
void fileset_unref(FileSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileSet, fileset_unref)

/* Whether a set may hold this name. If not, the ERROR_INVALID names the file and the fix. */
bool fileset_check_name(const char *name, GError **error);

/* Adds a file, or replaces the one of that name. The name must be one that fileset_check_name accepts. */
void fileset_put(FileSet *set, const char *name, GBytes *content);
void fileset_remove(FileSet *set, const char *name);

/* The files are in the bytewise order of their names. What these return is borrowed until the set changes. */
size_t fileset_count(const FileSet *set);
const NamedFile *fileset_at(const FileSet *set, size_t index);
GBytes *fileset_find(const FileSet *set, const char *name); /* NULL if there is none */
bool fileset_has_folder(const FileSet *set, const char *name);

gint64 fileset_size(const FileSet *set); /* bytes, of all contents */

/* Of the names and contents alone, so it does not depend on the library that writes zips. */
Digest fileset_digest(const FileSet *set);

/* The set as a zip, which is how it is stored, sent to runners and shown. Decoding leaves nothing out. */
GBytes *fileset_encode(const FileSet *set, GError **error);
FileSet *fileset_decode(GBytes *zip, GError **error);
