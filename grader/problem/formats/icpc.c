/* Reading an ICPC (Kattis) package, legacy or later: problem.yaml and the output validator. */
#include "grader/problem/formats/icpc.h"

#include "grader/base/error.h"
#include "grader/problem/formats/validator_files.h"
#include "grader/problem/input_validator.h"

#define MAX_CONSTANTS 10000 /* with their variants */

static bool check_keys(const Icpc *icpc, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {
        "problem_format_version", "type", "validation", "validator_flags", "limits", "languages", "constants", NULL};
    static const char *const OTHERS[] = {
        "grading",   "scoring",  "name",          "uuid",          "version",
        "author",    "credits",  "source",        "source_url",    "rights_owner",
        "license",   "keywords", "embargo_until", "embargo-until", "allow_file_writing",
        "validator", NULL};
    if (!icpc_check_keys(icpc, file, NULL, KEYS, OTHERS, error))
        return false;
    if (json_member(file->root, "validator"))
        package_warn(icpc->package, "%s: the key \"validator\" has no effect. Use validation or validator_flags.",
                     file->name);
    return icpc_check_words(file, file->root, "validator_flags", NULL, error);
}

static IcpcEdition find_edition(const Package *package, const YamlFile *file)
{
    json_t *value = json_member(file->root, "problem_format_version");
    if (!value)
        return ICPC_LEGACY;
    g_autofree char *version = g_ascii_strdown(json_string_value(value) ?: "", -1);
    if (g_str_has_prefix(version, "legacy"))
        return ICPC_LEGACY;
    if (g_str_has_prefix(version, "2023-07"))
        return ICPC_DRAFT;
    if (!g_str_has_prefix(version, "2025-09"))
        package_warn(package, "%s: problem_format_version is \"%s\", and is read as 2025-09. Write that, or legacy.",
                     file->name, version);
    return ICPC_2025;
}

static bool read_type(Icpc *icpc, const YamlFile *file, GError **error)
{
    static const char *const TYPES[] = {"pass-fail", "scoring", "interactive", "multi-pass", "submit-answer", NULL};
    static const char *const VALIDATIONS[] = {"default", "custom", "interactive", "score", "multi-pass", NULL};
    if (!icpc_check_words(file, file->root, "type", TYPES, error))
        return false;
    if (!icpc_check_words(file, file->root, "validation", VALIDATIONS, error))
        return false;
    json_t *type = json_member(file->root, "type");
    json_t *validation = json_member(file->root, "validation");
    icpc->has_passes = yaml_has_word(type, "multi-pass") || yaml_has_word(validation, "multi-pass");
    icpc->takes_answers = yaml_has_word(type, "submit-answer");
    if (icpc->takes_answers &&
        (yaml_has_word(type, "interactive") || yaml_has_word(validation, "interactive") || icpc->has_passes))
        return fail(
            error, ERROR_INVALID,
            "%s: a submit-answer problem runs no program, so it cannot be interactive or multi-pass. Correct its type.",
            file->name);

    icpc->edition = find_edition(icpc->package, file);
    icpc->scoring = yaml_has_word(type, "scoring");
    icpc->validator_scores = yaml_has_word(validation, "score");
    if (icpc->scoring && yaml_has_word(type, "pass-fail"))
        return fail(error, ERROR_INVALID, "%s: type has both scoring and pass-fail. Remove one of them.", file->name);
    if (icpc->validator_scores && !icpc->scoring)
        package_warn(icpc->package,
                     "%s: validation has \"score\", but the problem is pass-fail. Add \"type: scoring\".", file->name);
    return true;
}

/* `key` is "grading" or, in the drafts, "scoring". */
static bool check_objective(const Icpc *icpc, const YamlFile *file, const char *key, GError **error)
{
    static const char *const KEYS[] = {"objective", "show_test_data_groups", NULL};
    static const char *const OBJECTIVES[] = {"min", "max", NULL};
    json_t *object = json_member(file->root, key);
    if (!icpc_check_keys(icpc, file, key, KEYS, NULL, error))
        return false;
    if (!icpc_check_words(file, object, "objective", OBJECTIVES, error))
        return false;
    if (yaml_has_word(json_member(object, "objective"), "min"))
        return package_refuse(file->name, "\"objective: min\"", error);
    return true;
}

static bool refuse_static_validator(const Package *package, GError **error)
{
    g_autofree char *folder = package_find(package, "", "static_validator");
    g_auto(GStrv) entries = package_list(package, folder, NULL);
    return !entries || !*entries || package_refuse(folder, "static validators", error);
}

/* A constant is a value, or a mapping of `value` and other ways to write it. */
static bool add_constant(Package *package, const YamlFile *file, const char *name, json_t *given, GError **error)
{
    g_autoptr(json_t) variants = json_is_object(given) ? json_incref(given) : json_pack("{sO}", "value", given);
    json_t *value = json_object_get(variants, "value");
    if (!json_is_string(value) || !g_regex_match_simple("^[a-zA-Z_][a-zA-Z0-9_]{0,99}$", name, 0, 0))
        return fail(error, ERROR_INVALID,
                    "%s: the constant \"%s\" needs a name of letters, digits and _, and a number or text as its value.",
                    file->name, name);
    json_object_set(package->constants, name, value);
    const char *variant;
    json_object_foreach (variants, variant, value) {
        g_autofree char *key = g_strconcat(name, ".", variant, NULL);
        json_object_set(package->constants, key, value);
        if (json_object_size(package->constants) > MAX_CONSTANTS)
            return fail(error, ERROR_TOO_BIG, "%s has too many constants. Remove some.", file->name);
    }
    return true;
}

static bool read_constants(Package *package, const YamlFile *file, GError **error)
{
    json_t *constants = json_member(file->root, "constants");
    if (!constants)
        return true;
    if (!json_is_object(constants))
        return fail(error, ERROR_INVALID, "%s: under \"constants:\", write indented lines such as \"max_n: 100\".",
                    file->name);
    package->constants = json_object();
    const char *name;
    json_t *given;
    json_object_foreach (constants, name, given)
        if (!add_constant(package, file, name, given, error))
            return false;
    return true;
}

static bool is_script(const Package *package, const char *name)
{
    return (g_str_equal(base_name(name), "build") || g_str_equal(base_name(name), "run")) &&
           !package_is_folder(package, name);
}

/* output_validator/ is a program, or wraps one. Each source or folder in output_validators/ or graders/ is a program.
 * Returns the program's folder. `name` gets what the package calls it. */
static const char *find_program(const Package *package, const char *folder, GStrv names, char **name, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (; *names; names++) {
        if (is_script(package, *names)) {
            g_ptr_array_set_size(found, 0);
            break;
        }
        if (package_is_folder(package, *names) || package_language(package, *names))
            g_ptr_array_add(found, *names);
    }
    package_drop_accessories(found);
    guint programs = found->len;
    const char *last = programs > 0 ? found->pdata[programs - 1] : folder;
    if (programs > 1 && g_ascii_strcasecmp(folder, "output_validator") != 0) {
        package_refuse(folder,
                       g_ascii_strcasecmp(folder, "graders") == 0 ? "more than one grader"
                                                                  : "more than one output validator",
                       error);
        return NULL;
    }
    *name = g_strdup(base_name(programs == 1 ? last : folder));
    bool wraps = programs == 1 && package_is_folder(package, last);
    return wraps ? last : folder;
}

static bool take_grader(Package *package, GError **error)
{
    g_autofree char *folder = package_find(package, "", "graders");
    g_auto(GStrv) entries = package_list(package, folder, error);
    if (!entries)
        return false;
    if (!*entries)
        return fail(error, ERROR_INVALID,
                    "data/ has \"grading: custom\", but there is no grader. Put one in graders/.");
    g_autofree char *name = NULL;
    const char *program = find_program(package, folder, entries, &name, error);
    return program && program_take_folder(package, program, "grader", &package->manifest->grader, error);
}

static bool note_input_validators(Package *package, const char *base, GError **error)
{
    g_autofree char *folder = package_find(package, "", base);
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        if (is_script(package, *name)) {
            input_validator_add(package, INPUT_ICPC, folder, NULL);
            return true;
        }
    }
    for (GStrv name = names; *name; name++) {
        bool is_grammar = g_str_has_suffix(*name, ".ctd") || g_str_has_suffix(*name, ".viva");
        if (is_grammar)
            input_validator_add(package, INPUT_ICPC, *name, NULL)->obstacle =
                g_strdup("gradefs does not support checktestdata's and VIVA's files.");
        else if (package_is_folder(package, *name) || package_language(package, *name))
            input_validator_add(package, INPUT_ICPC, *name, NULL);
    }
    return true;
}

static ValidatorKind find_kind(const Icpc *icpc, const YamlFile *file, bool has_program)
{
    json_t *validation = json_member(file->root, "validation");
    if (yaml_has_word(validation, "interactive") || yaml_has_word(json_member(file->root, "type"), "interactive"))
        return VALIDATOR_ICPC_INTERACTIVE;
    if (icpc->has_passes || yaml_has_word(validation, "custom") || (has_program && icpc->edition != ICPC_LEGACY))
        return VALIDATOR_ICPC_CUSTOM;
    return VALIDATOR_ICPC;
}

static bool read_validator(const Icpc *icpc, const YamlFile *file, char **name, GError **error)
{
    Package *package = icpc->package;
    g_autofree char *folder =
        package_find(package, "", "output_validator") ?: package_find(package, "", "output_validators");
    g_auto(GStrv) entries = package_list(package, folder, error);
    if (!entries)
        return false;
    package->manifest->flags = yaml_words(json_member(file->root, "validator_flags"));
    package->manifest->validator = find_kind(icpc, file, *entries != NULL);
    bool wants_program = validator_is_program(package->manifest->validator);
    if (wants_program && !*entries)
        return fail(error, ERROR_INVALID, "problem.yaml asks for a validator, but there is none. Put one in %s/.",
                    icpc->edition == ICPC_LEGACY ? "output_validators" : "output_validator");
    if (!wants_program && *entries)
        return fail(error, ERROR_INVALID,
                    "%s would not be used. Remove it, or put \"validation: custom\" in problem.yaml.", folder);
    if (!wants_program)
        return true;
    const char *program = find_program(package, folder, entries, name, error);
    return program && validator_take_folder(package, program, error);
}

static bool read_problem_yaml(Icpc *icpc, const YamlFile *file, GError **error)
{
    if (!read_type(icpc, file, error) || !icpc_read_limits(icpc, file, error))
        return false;
    if (!check_keys(icpc, file, error))
        return false;
    if (!check_objective(icpc, file, "grading", error) || !check_objective(icpc, file, "scoring", error))
        return false;
    return read_constants(icpc->package, file, error);
}

bool icpc_read(Package *package, GError **error)
{
    package->manifest = manifest_new();
    package->manifest->slow = false; /* only omegaUp's packages are found to be slow */
    package->normalisation = NORMALISE_LINE_ENDS;
    Icpc icpc = {.package = package};
    g_autofree char *name = package_find(package, "", "problem.yaml") ?: package_find(package, "", "problem.yml");
    g_auto(YamlFile) file = {0};
    if (!package_read_yaml(package, name, &file, error))
        return false;
    if (!read_problem_yaml(&icpc, &file, error) || !refuse_static_validator(package, error))
        return false;

    g_autofree char *validator_name = NULL;
    if (!read_validator(&icpc, &file, &validator_name, error))
        return false;
    icpc.validator_name = validator_name;
    if (!icpc_read_domjudge(&icpc, error) || !icpc_read_include(package, error))
        return false;
    package->derives_time = package->manifest->limits.time == 0;
    package->after_legacy = icpc.edition != ICPC_LEGACY;
    if (!note_input_validators(package, "input_validators", error) ||
        !note_input_validators(package, "input_format_validators", error))
        return false;
    bool wants_grader = false;
    if (!icpc_read_data(&icpc, &wants_grader, error))
        return false;
    return !wants_grader || take_grader(package, error);
}
