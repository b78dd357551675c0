/* What the readers share whose settings list their cases and programs: Polygon's, CMS's, DMOJ's and Hydro's.
 * `file` is those settings, and names them in a message. */
#pragma once

#include "grader/problem/solution.h"

/* Gives the package a manifest with the defaults of these formats. */
Manifest *listed_begin(Package *package);

/* The scalar under `key`, or NULL. */
const char *listed_text(const json_t *object, const char *key);
bool listed_is_true(const json_t *object, const char *key);

/* Sets *limit to the number under `key`, if there is one, times `unit`. It must come to `least` or more. */
bool listed_limit(const YamlFile *file, const json_t *object, const char *key, double unit, gint64 least, gint64 *limit,
                  GError **error);
#define LEAST_TIME 10000 /* microseconds */

/* Refuses the first of `keys` that `object` has, unless its value is false or empty. */
bool listed_refuse_keys(const YamlFile *file, const json_t *object, const char *const *keys, GError **error);

/* The name in the package of a path that the settings give, from `folder`. It must stay inside. It need not exist. */
char *listed_name(const YamlFile *file, const char *folder, const char *path, GError **error);
bool listed_exists(const Package *package, const char *name);

/* The same for one that must exist. */
char *listed_file(const Package *package, const YamlFile *file, const char *folder, const char *path, GError **error);

/* Sets the manifest's input_file or output_file. A NULL or empty `name` is the standard stream. */
bool listed_stream(const YamlFile *file, const char *name, char **stream, GError **error);

Case *listed_add_case(Package *package, Group *group, const char *name, const char *input, const char *output,
                      GError **error);

/* Shares `points` equally among the cases from the one at `first` on. */
void listed_share(Manifest *manifest, guint first, double points);

/* Two sums of points that differ by less than this are the same. */
#define SCORE_GAP 1e-6

/* Adds a word to a list, which may be NULL, unless it is there. */
void listed_add_word(GStrv *words, const char *word);

/* Lays the file over submissions with this extension. A lone source is then saved with the stem `saved_as`. */
void listed_include(Package *package, const char *extension, const char *name, const char *saved_as);

/* Makes it a problem that the first failed case ends. */
void listed_pass_or_fail(Manifest *manifest);

/* The source's program: it, and the files beside it that it mentions. `language` is NULL to go by its extension. */
bool listed_program(Package *package, const char *source, const char *language, ProgramFiles *program, GError **error);

/* Makes such a program one of the manifest's generators, once. */
ProgramFiles *listed_generator(Package *package, const char *source, const char *language, GError **error);

/* Makes such a program the validator, of this kind. If there is an interactor already, it is the checker after it. */
bool listed_validator(Package *package, ValidatorKind kind, const char *source, const char *language, GError **error);

/* Makes the validator `lines`, with the flags that `words` has between spaces. */
void listed_compare_lines(Manifest *manifest, const char *words);

/* Makes the solution, which is in package->solutions, the one that makes missing outputs. */
void listed_use_reference(Package *package, const Solution *solution);

/* Makes it one that wants the very bytes of the expected output. */
void listed_compare_exactly(Manifest *manifest);

/* A case's files, and the numbers in their names. */
typedef struct {
    char *input, *output; /* `output` is NULL if there is none */
    bool is_grouped;
    guint64 group, number; /* without a group, both are the number */
} NumberedPair;

/* The cases in `folder` whose stems match the pattern, in the order of their numbers. The pattern's first group, which
 * is optional, is the group's number, and its second the case's. */
GPtrArray *listed_numbered(const Package *package, const char *folder, const char *pattern, GError **error);
