/* Values, paths, cases and programs, as other judges' settings give them. */
#include "grader/problem/formats/listed.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/spellings.h"
#include "grader/problem/formats/validator_files.h"

Manifest *listed_begin(Package *package)
{
    Manifest *manifest = package->manifest = manifest_new();
    manifest->limits.output = 256 * MIB;
    manifest->validator_limits = (Limits){.time = (gint64)30 * G_USEC_PER_SEC, .memory = 2 * GIB, .output = 16 * MIB};
    manifest->policy = POLICY_EACH;
    manifest->verdict_rule = VERDICT_RULE_OMEGAUP;
    manifest->slow = false; /* only omegaUp's packages are found to be slow */
    package->normalisation = NORMALISE_LINE_ENDS;
    return manifest;
}

const char *listed_text(const json_t *object, const char *key)
{
    return json_string_value(json_member(object, key));
}

bool listed_is_true(const json_t *object, const char *key)
{
    return g_regex_match_simple("^(true|yes|on|1)$", listed_text(object, key) ?: "", G_REGEX_CASELESS, 0);
}

bool listed_limit(const YamlFile *file, const json_t *object, const char *key, double unit, gint64 least, gint64 *limit,
                  GError **error)
{
    const char *text = listed_text(object, key);
    if (!json_member(object, key))
        return true;
    char *end = NULL;
    double number = g_ascii_strtod(text ?: "", &end) * unit;
    if (*end || !(number >= (double)least && number <= 1024.0 * GIB))
        return fail(error, ERROR_INVALID,
                    "%s: %s is \"%.80s\", which no program can meet. Check the number and its unit.", file->name, key,
                    text ?: "");
    *limit = llround(number);
    return true;
}

bool listed_refuse_keys(const YamlFile *file, const json_t *object, const char *const *keys, GError **error)
{
    for (; *keys; keys++) {
        const json_t *value = json_member(object, *keys);
        const char *text = json_string_value(value);
        bool is_set = text ? *text && g_ascii_strcasecmp(text, "false") != 0
                           : json_array_size(value) + json_object_size(value) > 0;
        g_autofree char *what = g_strdup_printf("\"%s\"", *keys);
        if (is_set)
            return package_refuse(file->name, what, error);
    }
    return true;
}

char *listed_name(const YamlFile *file, const char *folder, const char *path, GError **error)
{
    g_autofree char *forward = g_strdelimit(g_strdup(path ?: ""), "\\", '/');
    g_autofree char *from = g_build_filename("/package", folder, NULL);
    g_autofree char *whole = g_canonicalize_filename(forward, from);
    if (*forward && *forward != '/' && g_str_has_prefix(whole, "/package/"))
        return g_strdup(whole + strlen("/package/"));
    fail(error, ERROR_INVALID, "%s has \"%.200s\" for a file. Give a path inside the package.", file->name, forward);
    return NULL;
}

bool listed_exists(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *listed_file(const Package *package, const YamlFile *file, const char *folder, const char *path, GError **error)
{
    g_autofree char *name = listed_name(file, folder, path, error);
    if (!name || listed_exists(package, name))
        return g_steal_pointer(&name);
    fail(error, ERROR_INVALID, "%s needs %s, which the package does not have. Add it.", file->name, name);
    return NULL;
}

bool listed_stream(const YamlFile *file, const char *name, char **stream, GError **error)
{
    if (!name || !*name)
        return true;
    if (!manifest_check_name(name, NULL))
        return fail(error, ERROR_INVALID, "%s: a program cannot be given \"%.200s\". Use a name such as input.txt.",
                    file->name, name);
    *stream = g_strdup(name);
    return true;
}

Case *listed_add_case(Package *package, Group *group, const char *name, const char *input, const char *output,
                      GError **error)
{
    return package_add_case(package, group, name, &(Pair){.input = (char *)input, .output = (char *)output}, error);
}

void listed_share(Manifest *manifest, guint first, double points)
{
    g_auto(Fraction) count;
    mpq_init(count);
    mpq_set_ui(count, manifest->cases->len - first, 1);
    for (guint i = first; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        fraction_snap(item->weight, points);
        mpq_div(item->weight, item->weight, count);
    }
}

void listed_add_word(GStrv *words, const char *word)
{
    if (*words && g_strv_contains((const char *const *)*words, word))
        return;
    guint count = *words ? g_strv_length(*words) : 0;
    *words = g_renew(char *, *words, count + 2);
    (*words)[count] = g_strdup(word);
    (*words)[count + 1] = NULL;
}

void listed_include(Package *package, const char *extension, const char *name, const char *saved_as)
{
    Manifest *manifest = package->manifest;
    g_autofree char *staged = g_build_filename(PROBLEM_INCLUDE, extension, base_name(name), NULL);
    manifest_add_file(manifest, staged, name);
    if (!manifest->saved_as)
        manifest->saved_as = g_strdup(saved_as);
}

void listed_pass_or_fail(Manifest *manifest)
{
    manifest->policy = POLICY_SUM_IF_NOT_ZERO;
    manifest->verdict_rule = VERDICT_RULE_WORST;
    manifest->stop = STOP_RUN;
}

/* Other judges have a testlib.h of their own for every problem, and gradefs has none. */
static bool check_testlib(const Package *package, const ProgramFiles *program, GError **error)
{
    for (GStrv name = program->files; *name; name++)
        if (g_str_equal(base_name(*name), "testlib.h"))
            return true;
    g_autoptr(GBytes) source = package_read_source(package, program->files[0], error);
    if (!source)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(source, NULL) ?: "", g_bytes_get_size(source));
    if (!g_regex_match_simple("^\\s*#\\s*include\\s*\"testlib\\.h\"", text, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        return true;
    return fail(error, ERROR_INVALID, "%s includes testlib.h, which is not beside it. Copy it there.",
                program->files[0]);
}

bool listed_program(Package *package, const char *source, const char *language, ProgramFiles *program, GError **error)
{
    g_autofree char *start = package_peek(package, source);
    if (g_str_has_prefix(start, "\177ELF") || g_str_has_suffix(source, ".exe") || g_str_has_suffix(source, ".jar"))
        return fail(error, ERROR_INVALID, "%s is a binary, and gradefs runs none of a package's. Add its source.",
                    source);
    if (!language && g_regex_match_simple("\\A#!.*\\bpypy2?\\s", start, G_REGEX_RAW, 0))
        language = "py2";
    program->language = g_strdup(language ?: package_language(package, source));
    if (!program->language)
        return fail(error, ERROR_INVALID, "%s is in no language that gradefs knows. Rewrite it, or add the language.",
                    source);
    return program_find_files(package, source, program, error) && check_testlib(package, program, error);
}

ProgramFiles *listed_generator(Package *package, const char *source, const char *language, GError **error)
{
    const GPtrArray *known = package->manifest->generators;
    for (guint i = 0; i < known->len; i++)
        if (g_str_equal(((const ProgramFiles *)known->pdata[i])->files[0], source))
            return known->pdata[i];
    ProgramFiles *generator = manifest_add_generator(package->manifest);
    return listed_program(package, source, language, generator, error) ? generator : NULL;
}

/* Adds the files to the version, in `folder` instead of the `skipped` bytes that their names begin with. */
static bool stage_files(Package *package, GStrv names, size_t skipped, const char *folder, GStrv *staged,
                        GError **error)
{
    for (; names && *names; names++) {
        g_autofree char *name = g_build_filename(folder, *names + skipped, NULL);
        VersionFile *file = manifest_add_file(package->manifest, name, *names);
        file->content = package_read_source(package, *names, error);
        if (!file->content)
            return false;
        listed_add_word(staged, name);
    }
    return true;
}

bool listed_validator(Package *package, ValidatorKind kind, const char *source, const char *language, GError **error)
{
    g_auto(ProgramFiles) found = {0};
    if (!listed_program(package, source, language, &found, error))
        return false;
    Manifest *manifest = package->manifest;
    bool is_second = manifest->validator == VALIDATOR_TESTLIB_INTERACTIVE;
    const char *folder = is_second ? "checker" : "validator";
    size_t skipped = base_name(source) - source;
    g_auto(ProgramFiles) staged = {.language = g_strdup(found.language)};
    if (!stage_files(package, found.files, skipped, folder, &staged.files, error) ||
        !stage_files(package, found.data, skipped, folder, &staged.data, error))
        return false;
    if (is_second) {
        manifest->checker = staged;
    } else {
        manifest->validator = kind;
        manifest->language = staged.language;
        manifest->files = staged.files;
        manifest->data = staged.data;
    }
    staged = (ProgramFiles){0};
    return true;
}

void listed_compare_lines(Manifest *manifest, const char *words)
{
    manifest->validator = VALIDATOR_LINES;
    manifest->flags = *words ? g_strsplit(words, " ", -1) : NULL;
}

void listed_use_reference(Package *package, const Solution *solution)
{
    package->reference = solution->file;
    package->reference_language = solution->language;
}

void listed_compare_exactly(Manifest *manifest)
{
    manifest->validator = VALIDATOR_ICPC;
    manifest->flags = g_strsplit("case_sensitive space_change_sensitive", " ", -1);
}

static void numbered_free(void *data)
{
    NumberedPair *pair = data;
    g_free(pair->input);
    g_free(pair->output);
    g_free(pair);
}

static int compare_numbered(const void *a, const void *b)
{
    const NumberedPair *left = *(NumberedPair *const *)a, *right = *(NumberedPair *const *)b;
    if (left->group != right->group)
        return left->group < right->group ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

GPtrArray *listed_numbered(const Package *package, const char *folder, const char *pattern, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    g_autoptr(GPtrArray) pairs = names ? package_pairs(package, names, error) : NULL;
    if (pairs && pairs->len == 0) {
        g_ptr_array_unref(pairs);
        pairs = spellings_pairs(package, folder, error);
    }
    if (!pairs)
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GPtrArray *numbered = g_ptr_array_new_with_free_func(numbered_free);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, pair->stem, 0, &match))
            continue; /* strays.c will name it */
        g_autofree char *group = g_match_info_fetch(match, 1), *number = g_match_info_fetch(match, 2);
        NumberedPair found = {g_strdup(pair->input), g_strdup(pair->output), .is_grouped = *group != '\0',
                              .group = g_ascii_strtoull(*group ? group : number, NULL, 10),
                              .number = g_ascii_strtoull(number, NULL, 10)};
        g_ptr_array_add(numbered, g_memdup2(&found, sizeof found));
    }
    g_ptr_array_sort(numbered, compare_numbered);
    return numbered;
}
