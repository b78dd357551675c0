/* A package as its author has it: a folder, zip or tar.gz in one of the formats of formats/formats.c.
 *
 * Opening one unpacks it if need be, finds its root and lets that format's reader fill in a Manifest that points at the
 * package's files. Nothing is run and no case is read. Staging then copies those files, normalised, into a folder that
 * snapshot_seal can name. Messages name files relative to the root.
 *
 * Nothing is dropped in silence. A file is used, or known to be harmless, or named by strays.c once the
 * reader has finished. A reader does the same for keys, with package_check_keys. */
#pragma once

#include "grader/base/normalise.h"
#include "grader/base/yaml.h"
#include "grader/problem/manifest.h"
#include "grader/problem/stage.h"

typedef struct Package Package;

typedef struct {
    const char *name;
    bool (*detect)(const Package *package);
    bool (*read)(Package *package, GError **error); /* NULL if the format is only recognised, to be named */

    /* Files and folders that cannot change a mark, besides documents and programs: lower-case names from the root, in
     * which * stands for anything. NULL-terminated. */
    const char *const *harmless;
    bool reads_out_files;    /* NAME.out is an expected output, as NAME.ans always is */
    const char *among_cases; /* a regular expression: the names where an unused input is refused, not just warned of */
    const char *among_tests; /* the same for names where an unused program is not harmless; or NULL */
    const char *cases_are, *settings_file; /* for messages */
} PackageFormat;

struct Package {
    const Settings *settings;
    GHashTable *extensions; /* from a lower-case extension or language id to the id */
    Stage *unpacked;        /* NULL for a folder */
    char *origin;           /* the whole path of the folder or archive */
    char *root;
    const char *store; /* while it is being opened */
    Stage *inner;      /* an archive inside it, unpacked; or NULL */
    char *inner_name;
    int wrappers; /* how many of the package's folders enclose the root */
    const PackageFormat *format;
    bool after_legacy; /* an ICPC package of 2023-07 or later */

    GHashTable *used;    /* names and real paths; see package_use */
    GPtrArray *warnings; /* each one line, safe to show */

    Manifest *manifest;
    Normalisation normalisation;    /* of its cases */
    json_t *constants;              /* an ICPC package's, from NAME or NAME.VARIANT to its text; or NULL */
    GPtrArray *references;          /* solutions/solution.*; or NULL in an ICPC package */
    const char *reference;          /* the one of them to use, or NULL */
    const char *reference_language; /* if the package states it; else NULL */
    GPtrArray *solutions;           /* of Solution, where the reader finds them among the settings; else NULL */
    GPtrArray *input_validators;    /* of InputValidator */
    bool checks_reference;          /* preparing it judges the reference, and warns of the cases that it fails */
    bool states_points;             /* an exercise's are not just the default */
    bool derives_points;            /* the cases may be worth what the checker gives their answers */

    /* With no time limit stated: the slowest accepted run times `time_factor`, to a multiple of `time_step`. */
    bool derives_time, rounds_time_up;
    double time_factor;
    gint64 time_step;
    double slow_margin;  /* a too-slow solution should need this many times the limit */
    gint64 earlier_time; /* the limit that it had before, in microseconds, if whoever prepares it knows; else 0 */
};

/* An archive is unpacked below `store` until the package is freed. Keeps a reference to `extensions`. */
Package *package_open(const char *path, const Settings *settings, GHashTable *extensions, const char *store,
                      GError **error);

/* A folder that is no package, for the functions below to read a program from. It has no format and no manifest. */
Package *package_of_folder(const char *path, const Settings *settings, GHashTable *extensions);

void package_free(Package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Package, package_free)

/* For a reader: unpacks the archive `name`, which from then on is a folder of the package. At most once. */
bool package_open_inner(Package *package, const char *name, GError **error);

/* Writes the cases and the validator; an output that the package lacks is an empty file. Then settings.json. */
bool package_stage(const Package *package, const Stage *stage, GError **error);
bool package_stage_settings(const Package *package, const Stage *stage, GError **error);

/* Looking into a package. Names are relative to its root, and links are followed. */
char *package_path(const Package *package, const char *name);
bool package_is_folder(const Package *package, const char *name);
GBytes *package_read(const Package *package, const char *name, gint64 limit, GError **error);

/* A settings file, as UTF-8 with LF. */
GBytes *package_read_text(const Package *package, const char *name, gint64 limit, GError **error);

/* A solution or a validator's file, with any {{constants}} replaced. */
GBytes *package_read_program(const Package *package, const char *name, GError **error);

/* A file of a generator or checker. Its `#include <testlib.h>` is made to mean the package's own copy. */
GBytes *package_read_source(const Package *package, const char *name, GError **error);

/* A NULL name reads an empty file. */
bool package_read_yaml(const Package *package, const char *name, YamlFile *file, GError **error);

/* The same, for a file whose text the reader has already. */
bool package_parse_yaml(const Package *package, const char *name, GBytes *text, YamlFile *file, GError **error);

/* The first bytes of a file, up to any NUL; empty if it cannot be read. */
char *package_peek(const Package *package, const char *name);

/* A folder's entries as names in the package, sorted, without hidden ones or clutter. A NULL folder has none. */
GStrv package_list(const Package *package, const char *folder, GError **error);

/* The entry of `folder` with this base name, in any letter case, or NULL. */
char *package_find(const Package *package, const char *folder, const char *base);

/* The one folder that the root wraps, or NULL. A README beside it changes nothing; a problem's own files do. */
char *package_wrapped_folder(const Package *package);

/* The language id of a source file, by its extension (and by its first line, for Python 2), or NULL. */
const char *package_language(const Package *package, const char *name);

/* The same for a solution, which may be a folder. */
const char *package_solution_language(const Package *package, const char *name);

/* Takes scripts such as build.sh out of a list of programs' names, unless there is nothing else. */
void package_drop_accessories(GPtrArray *names);

/* A case's files. */
typedef struct {
    char *stem;           /* the base name without .in */
    char *input, *output; /* `output` is NULL if there is none */
} Pair;

void pair_free(void *data);

/* Pairs each NAME.in among `names` with its expected output. An output with no input is refused. */
GPtrArray *package_pairs(const Package *package, GStrv names, GError **error);

/* Adds a pair to the manifest, within max_cases. */
Case *package_add_case(Package *package, Group *group, const char *name, const Pair *pair, GError **error);

/* Notes that a file, or a folder with all in it, is used or has had its own warning. Reading a file does this, and so
 * does making it a case's or the validator's. A NULL name does nothing. */
void package_use(const Package *package, const char *name);
bool package_is_used(const Package *package, const char *name);

/* Tells the author something that does not stop the package: the thing, the cause and the way out. */
void package_warn(const Package *package, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `known` is the keys that are used or harmless. A slip for one of them is refused, and any other key gets a warning.
 * `file` is for the message. `object` may be NULL. */
bool package_check_keys(const Package *package, const char *file, json_t *object, const char *const *known,
                        GError **error);

/* Refuses a feature that gradefs lacks: "FILE: gradefs does not support WHAT". */
bool package_refuse(const char *file, const char *what, GError **error);

/* Refuses a package that has no cases, and says what it has instead. */
bool package_refuse_no_cases(const Package *package, GError **error);

/* "a, b and c"; of many names, the first few and a count. */
char *package_name_some(const GPtrArray *names);

/* The readers. */
bool omegaup_read(Package *package, GError **error);
bool plain_read(Package *package, GError **error);
bool icpc_read(Package *package, GError **error);
bool exercise_read(Package *package, GError **error);
bool polygon_read(Package *package, GError **error);
bool cms_read(Package *package, GError **error);
bool terry_read(Package *package, GError **error);
bool dmoj_read(Package *package, GError **error);
bool hydro_read(Package *package, GError **error);

/* The last component of a name, within it. */
const char *base_name(const char *name);

/* What a settings file may weigh, and a program's source. */
#define MAX_SETTINGS_FILE ((gint64)32 << 20)
#define MAX_PROGRAM_FILE ((gint64)64 << 20)
