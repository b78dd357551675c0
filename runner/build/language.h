/* The table of languages: those of languages.conf, and the configuration's. Immutable; any thread.
 * Loading looks at a few system folders and starts no process. docs/languages.md specifies the keys and placeholders.
 */
#pragma once

#include "grader/base/settings.h"
#include "grader/problem/language_rules.h"

#define LANGUAGE_OUTPUT_ONLY "cat"
#define SYSTEM_PATH "/usr/bin:/bin:/usr/local/bin"

typedef struct {
    char *id, *name;
    char *package;    /* Debian's, or NULL */
    GStrv extensions; /* that pick it, besides its id */
    char *suffix;     /* the extension that its compiler wants */
    bool needs_utf8;  /* its compiler refuses any other byte, even in a comment */

    /* Words with placeholders; any may be empty. Tools have their full paths. */
    GStrv precompile; /* makes, once, what all compilations share */
    GStrv compile;
    GStrv fallback; /* for a source that `compile` refuses */
    GStrv run;
    GStrv environment;    /* NAME=VALUE */
    char *compiler_reads; /* a folder outside /usr that its compiler is shown, if it exists; or NULL */

    gint64 allowance;      /* bytes of memory for its runtime, on top of the problem's limit */
    gint64 headroom;       /* bytes of spare address space, for where there is no cgroup */
    GRegex *out_of_memory; /* what on stderr makes a failure MLE, or NULL */
    int time_limit_status; /* the exit status by which its interpreter reports too many steps, or 0 */
    bool ignore_exit_status;
    bool probes_network; /* its runtime tries to open a socket, which is then not held against the program */
    bool warm_start;     /* `run` starts a Python that imports support/sitecustomize.py */
    bool yields;         /* a configuration's own language of this id, or of one of its extensions, takes its place */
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

/* The language with this id, whether or not this machine has its toolchain; or NULL. */
const Language *languages_lookup(const Languages *languages, const char *id);

/* The same for the language that runs a submission in `id` under a problem's rules, and what they multiply its time
 * limit by. */
const Language *languages_for_run(const Languages *languages, const LanguageRules *rules, const char *id);
double languages_time_factor(const Languages *languages, const LanguageRules *rules, const char *id);
