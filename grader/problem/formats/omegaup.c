/* Reading a package in omegaUp's layout, or a plain folder, which is the same with the cases at the top. */
#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/formats/libinteractive.h"
#include "grader/problem/formats/spellings.h"
#include "grader/problem/formats/testplan.h"
#include "grader/problem/formats/validator_files.h"
#include "grader/problem/solutions.h"

/* Of a key that is given twice, JSON keeps the last value. */
static void warn_of_repeated_key(const Package *package, const char *name, GBytes *text)
{
    json_error_t cause;
    g_autoptr(json_t) root = json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text),
                                        JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &cause);
    if (!root && json_error_code(&cause) == json_error_duplicate_key)
        package_warn(package, "%s, line %d: %s. Only the last counts. Remove one of them.", name, cause.line,
                     cause.text);
}

/* Another runner may know more languages than this machine, so this is no refusal. */
static void warn_of_unknown_languages(const Package *package)
{
    for (GStrv word = package->manifest->languages; word && *word; word++) {
        g_autofree char *lower = g_ascii_strdown(*word, -1);
        if (!g_hash_table_contains(package->extensions, lower))
            package_warn(package,
                         "settings.json: \"%.60s\" in \"Languages\" is no known language, so work in it would get CE. "
                         "Use an id or an extension, such as py3 or cpp.",
                         *word);
    }
}

static bool read_settings(Package *package, GError **error)
{
    g_autofree char *name = package_find(package, "", "settings.json");
    if (!name) {
        package->manifest = manifest_new();
        return true;
    }
    g_autoptr(GBytes) text = package_read_text(package, name, MAX_SETTINGS_FILE, error);
    if (!text)
        return false;
    package->manifest = manifest_parse(text, ORIGIN_PACKAGE, error);
    if (!package->manifest)
        return false;
    warn_of_repeated_key(package, name, text);
    warn_of_unknown_languages(package);
    return true;
}

/* Whether settings.json lists just these cases. If so, they get their files. */
static bool match_listed_cases(Manifest *manifest, const GPtrArray *pairs)
{
    g_autoptr(GHashTable) listed = manifest_index(manifest);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        Case *item = g_hash_table_lookup(listed, pair->stem);
        if (!item || !manifest_check_name(pair->stem, NULL))
            return false;
        item->input = g_strdup(pair->input);
        item->output = g_strdup(pair->output);
    }
    return pairs->len == manifest->cases->len;
}

/* Names each case that only the files have, or only settings.json. */
static void warn_of_other_list(const Package *package, GHashTable *listed)
{
    if (g_hash_table_size(listed) == 0)
        return;
    g_autoptr(GPtrArray) differing = g_ptr_array_new();
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        const Case *item = package->manifest->cases->pdata[i];
        if (!g_hash_table_remove(listed, item->name))
            g_ptr_array_add(differing, item->name);
    }
    g_autoptr(GList) gone = g_list_sort(g_hash_table_get_keys(listed), (GCompareFunc)strcmp);
    for (const GList *link = gone; link; link = link->next)
        g_ptr_array_add(differing, link->data);
    g_autofree char *names = package_name_some(differing);
    package_warn(package,
                 "settings.json: \"Cases\" and the files disagree about %s. The files decide, and their names give the "
                 "groups. Update \"Cases\", or remove it.",
                 names);
}

/* The files decide which cases there are. settings.json keeps its groups and order only if it lists the same ones. */
static bool add_cases(Package *package, const GPtrArray *pairs, GError **error)
{
    Manifest *manifest = package->manifest;
    if (pairs->len <= package->settings->max_cases && match_listed_cases(manifest, pairs))
        return true;
    g_autoptr(GHashTable) listed = manifest_index(manifest);
    G_GNUC_UNUSED g_autoptr(GPtrArray) owner_of_listed = manifest_take_cases(manifest);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        Case *item = package_add_case(package, NULL, pair->stem, pair, error);
        if (!item)
            return false;
        const Case *before = g_hash_table_lookup(listed, pair->stem);
        if (before)
            mpq_set(item->weight, before->weight);
    }
    manifest_group_by_name(manifest);
    warn_of_other_list(package, listed);
    return true;
}

static char *find_testplan(const Package *package)
{
    return package_find(package, "", "testplan") ?: package_find(package, "", "testplan.txt");
}

/* The name without its extension if that is one of `extensions`, in any letter case; else NULL. */
static char *without_extension(const char *name, const char *const *extensions)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *lower = g_ascii_strdown(dot ?: "", -1);
    return g_strv_contains(extensions, lower) ? g_strndup(name, dot - name) : NULL;
}

/* An output with no input may be a case that has lost its input. But a testplan must name every case, so with one such
 * an output is a mere leftover. In a plain folder, a.out is what a compiler left. */
static GStrv without_leftovers(const Package *package, GStrv names)
{
    g_autoptr(GHashTable) inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GStrv name = names; *name; name++) {
        char *stem = without_extension(*name, (const char *const[]){".in", NULL});
        if (stem)
            g_hash_table_add(inputs, stem);
    }
    g_autofree char *testplan = find_testplan(package);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (GStrv name = names; *name; name++) {
        g_autofree char *stem = without_extension(*name, (const char *const[]){".out", ".ans", NULL});
        bool lacks_input = stem && !g_hash_table_contains(inputs, stem);
        bool is_leftover = lacks_input && (testplan || g_str_equal(*name, "a.out"));
        if (!is_leftover)
            g_strv_builder_add(kept, *name);
    }
    return g_strv_builder_end(kept);
}

static bool read_cases(Package *package, const char *folder, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    for (GStrv name = names; *name && *folder; name++)
        if (package_is_folder(package, *name))
            return fail(error, ERROR_INVALID,
                        "%s is a folder, and cases/ can have none. Move its cases up, and name them GROUP.CASE.in.",
                        *name);
    g_auto(GStrv) case_files = without_leftovers(package, names);
    g_autoptr(GPtrArray) pairs = package_pairs(package, case_files, error);
    if (pairs && pairs->len == 0 && !*folder) {
        g_ptr_array_unref(pairs);
        pairs = spellings_pairs(package, folder, error);
    }
    if (!pairs)
        return false;
    if (pairs->len == 0)
        return package_refuse_no_cases(package, error);
    return add_cases(package, pairs, error);
}

static bool read_testplan(Package *package, GError **error)
{
    g_autofree char *name = find_testplan(package);
    if (!name)
        return true;
    g_autoptr(GBytes) text = package_read(package, name, MAX_SETTINGS_FILE, error);
    if (!text)
        return false;
    return testplan_apply(text, package->manifest, error);
}

/* The sources in `folder` that are named STEM.EXT. */
static GPtrArray *find_programs(const Package *package, const char *folder, const char *stem)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++) {
        const char *base = base_name(*name);
        if (g_ascii_strncasecmp(base, stem, strlen(stem)) == 0 && strrchr(base, '.') == base + strlen(stem) &&
            package_language(package, *name))
            g_ptr_array_add(found, g_strdup(*name));
    }
    package_drop_accessories(found);
    return found;
}

static bool read_validator(Package *package, GError **error)
{
    Manifest *manifest = package->manifest;
    if (validator_is_addition(manifest->validator))
        return validator_take_listed(package, error);
    g_autoptr(GPtrArray) found = find_programs(package, "", "validator");
    if (manifest->validator != VALIDATOR_CUSTOM && found->len == 0)
        return true;
    if (manifest->validator != VALIDATOR_CUSTOM)
        return fail(error, ERROR_INVALID,
                    "%s would not be used, as the validator is \"%s\". Remove it, or put \"Validator\": {\"Name\": "
                    "\"custom\"} in settings.json, or give --validator custom.",
                    (char *)found->pdata[0], validator_kind_name(manifest->validator));
    if (found->len == 0)
        return fail(error, ERROR_INVALID,
                    "%s asks for a custom validator, but there is none in a known language. Add one, such as "
                    "validator.py or validator.cpp.",
                    manifest->names_validator ? "settings.json" : "--validator");
    if (found->len > 1)
        return fail(error, ERROR_INVALID, "%s and %s are both validators. Remove one of them.", (char *)found->pdata[0],
                    (char *)found->pdata[1]);
    return validator_take_lone(package, found->pdata[0], error);
}

/* The sources that tests/tests.json expects to get AC. */
static bool add_tested_references(Package *package, GError **error)
{
    g_autoptr(Solutions) solutions = solutions_read(package, error);
    if (!solutions)
        return false;
    for (guint i = 0; i < solutions->list->len; i++) {
        const Solution *solution = solutions->list->pdata[i];
        bool is_right = solution->verdicts == VERDICT_BIT(VERDICT_AC) || solution->least == 1;
        if (is_right && !solution->obstacle && package_language(package, solution->file))
            g_ptr_array_add(package->references, g_strdup(solution->file));
    }
    package->reference = package->references->len > 0 ? package->references->pdata[0] : NULL;
    return true;
}

static const Case *first_without_output(const Manifest *manifest)
{
    for (guint i = 0; i < manifest->cases->len; i++)
        if (!((const Case *)manifest->cases->pdata[i])->output)
            return manifest->cases->pdata[i];
    return NULL;
}

static bool check_outputs(Package *package, GError **error)
{
    g_autofree char *folder = package_find(package, "", "solutions");
    package->references = find_programs(package, folder, "solution");
    package->reference = package->references->len > 0 ? package->references->pdata[0] : NULL;
    const Manifest *manifest = package->manifest;
    if (package->reference || validator_is_program(manifest->validator) || manifest->validator == VALIDATOR_LITERAL)
        return true;
    const Case *lacking = first_without_output(manifest);
    if (!lacking)
        return true;
    if (!add_tested_references(package, error))
        return false;
    if (!package->reference)
        return fail(error, ERROR_INVALID,
                    "%s has no expected output. Add %s.out beside it, or a solutions/solution.cpp (in any language) "
                    "or an AC solution in tests/tests.json to generate it.",
                    lacking->input, lacking->name);
    return true;
}

static bool take_included(Package *package, GError **error)
{
    if (!package->manifest->saved_as)
        return true;
    g_auto(GStrv) names = exercise_take_folder(package, PROBLEM_INCLUDE, PROBLEM_INCLUDE, error);
    return names != NULL;
}

/* `folder` has the cases; it is "" for the top. */
static bool read_package(Package *package, const char *folder, GError **error)
{
    if (!read_settings(package, error))
        return false;
    if (!package->manifest->names_validator)
        package->manifest->validator = (ValidatorKind)package->settings->validator;
    if (!read_cases(package, folder, error) || !libinteractive_read(package, error))
        return false;
    if (!read_testplan(package, error) || !read_validator(package, error))
        return false;
    return take_included(package, error) && check_outputs(package, error);
}

bool omegaup_read(Package *package, GError **error)
{
    g_autofree char *folder = package_find(package, "", "cases");
    package->normalisation = NORMALISE_OMEGAUP;
    return read_package(package, folder ?: "cases", error);
}

bool plain_read(Package *package, GError **error)
{
    package->normalisation = NORMALISE_LINE_ENDS;
    if (!read_package(package, "", error))
        return false;
    if (package->manifest->slow == UNSTATED) /* only omegaUp's packages are found to be slow */
        package->manifest->slow = false;
    return true;
}
