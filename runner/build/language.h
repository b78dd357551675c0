/* The table of languages: the built-in rows, and the configuration's [language ID] sections. Immutable; any thread.
 * Loading looks at a few system folders and starts no process. docs/languages.md specifies the keys and placeholders.
 */
#pragma once

#include "grader/base/settings.h"

#define LANGUAGE_OUTPUT_ONLY "cat"

typedef struct {
    char *id, *name;
    GStrv extensions;    /* that pick it, besides its id */
    char *suffix;        /* the extension that its compiler wants */
    GStrv compile, run;  /* words with placeholders; either may be empty. Tools have their full paths. */
    GStrv environment;   /* NAME=VALUE */
    gint64 allowance;    /* memory for its runtime, on top of the problem's limit */
    gint64 headroom;     /* spare address space, for where there is no cgroup */
    char *out_of_memory; /* text on stderr that makes a failure MLE, or NULL */
    bool ignore_exit_status;
    bool probes_network; /* its runtime tries to open a socket, which is then not held against the program */
    char *lack;          /* why this machine cannot grade it, as a sentence; NULL if it can */
} Language;

typedef struct Languages Languages;

Languages *languages_load(const Settings *settings, GError **error);
void languages_free(Languages *languages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Languages, languages_free)

/* Maps every lower-case extension and language id, installed here or not, to its language id. A new table. */
GHashTable *languages_by_extension(const Languages *languages);

/* The ids whose toolchain is on this machine. */
GStrv languages_available(const Languages *languages);

/* Every Language, in the table's order. */
const GPtrArray *languages_all(const Languages *languages);

/* The language with this id, or the one that a file's extension picks, in any letter case. If there is none the error
 * is ERROR_INVALID, and if this machine lacks its toolchain ERROR_NOT_FOUND. */
const Language *languages_find(const Languages *languages, const char *id, GError **error);
const Language *languages_for_file(const Languages *languages, const char *path, GError **error);
