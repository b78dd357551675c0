/* Reading an ICPC (Kattis) package, legacy or 2023-07: problem.yaml and the output validator. */
#include "grader/problem/formats/icpc.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/formats/validator_files.h"

#define DAY 86400.0

static const char *const TYPES[] = {"pass-fail", "scoring", "interactive", "multi-pass", "submit-answer", NULL};
static const char *const VALIDATIONS[] = {"default", "custom", "interactive", "score", "multi-pass", NULL};

static gint64 microseconds(double seconds)
{
    return llround(fmin(seconds, DAY) * G_USEC_PER_SEC);
}

static bool check_words(const YamlFile *file, const char *key, const char *const *known, GError **error)
{
    g_auto(GStrv) words = yaml_words(json_member(file->root, key));
    for (GStrv word = words; *word; word++) {
        g_autofree char *lower = g_ascii_strdown(*word, -1), *list = g_strjoinv(", ", (GStrv)known);
        if (!g_strv_contains(known, lower))
            return fail(error, ERROR_INVALID, "problem.yaml: \"%s\" is an unknown %s. Use: %s.", *word, key, list);
        if (g_str_equal(lower, "multi-pass") || g_str_equal(lower, "submit-answer"))
            return package_refuse(file->name, lower, error);
    }
    return true;
}

static bool refuse_extras(const Package *package, const YamlFile *file, GError **error)
{
    static const struct {
        const char *folder, *what;
    } EXTRAS[] = {{"include", "code that is included with submissions"}, {"static_validator", "static validators"}};
    for (size_t i = 0; i < G_N_ELEMENTS(EXTRAS); i++) {
        g_autofree char *folder = package_find(package, "", EXTRAS[i].folder);
        g_auto(GStrv) entries = package_list(package, folder, NULL);
        if (entries && *entries)
            return package_refuse(folder, EXTRAS[i].what, error);
    }
    json_t *scoring = json_member(file->root, "scoring") ?: json_member(file->root, "grading");
    return !yaml_has_word(json_member(scoring, "objective"), "min") ||
           package_refuse(file->name, "\"objective: min\"", error);
}

static bool read_type(Icpc *icpc, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {
        "problem_format_version", "validation", "validator_flags", "validator", "limits", NULL};
    const char *version = json_string_value(json_member(file->root, "problem_format_version"));
    icpc->legacy = !version || g_ascii_strncasecmp(version, "legacy", strlen("legacy")) == 0;
    icpc->scoring = yaml_has_word(json_member(file->root, "type"), "scoring");
    icpc->validator_scores = yaml_has_word(json_member(file->root, "validation"), "score");
    return yaml_file_check_keys(file, file->root, KEYS, error) && check_words(file, "type", TYPES, error) &&
           check_words(file, "validation", VALIDATIONS, error) && refuse_extras(icpc->package, file, error);
}

/* DOMjudge and BAPCtools keep the limit in a file of its own. */
static bool read_time_file(const Package *package, const char *base, const char *pattern, double *seconds,
                           GError **error)
{
    g_autofree char *name = package_find(package, "", base);
    if (!name || *seconds > 0)
        return true;
    g_autoptr(GBytes) text = package_read_text(package, name, 4 * KIB, error);
    if (!text)
        return false;
    size_t size = g_bytes_get_size(text);
    g_autofree char *valid = g_utf8_make_valid(size ? g_bytes_get_data(text, NULL) : "", (gssize)size);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, valid, 0, &match))
        return true;
    g_autofree char *number = g_match_info_fetch(match, 1);
    char *end;
    *seconds = g_ascii_strtod(number, &end);
    return (!*end && *seconds > 0) ||
           fail(error, ERROR_INVALID, "%s: the time limit is \"%s\". Write seconds, such as 2 or 1.5.", name, number);
}

static bool read_time(const Icpc *icpc, const YamlFile *file, const json_t *limits, GError **error)
{
    Package *package = icpc->package;
    double seconds = 0, step = 1;
    package->time_factor = icpc->legacy ? 5 : 2;
    if (!yaml_file_number(file, limits, "time_limit", &seconds, error) ||
        !read_time_file(package, ".timelimit", "^\\s*(\\S+)", &seconds, error) ||
        !read_time_file(package, "domjudge-problem.ini", "^\\s*timelimit\\s*=\\s*['\"]?([^'\"\\s]+)", &seconds,
                        error) ||
        !yaml_file_number(file, limits, "time_resolution", &step, error) ||
        !yaml_file_number(file, limits, "time_multiplier", &package->time_factor, error) ||
        !yaml_file_number(file, json_member(limits, "time_multipliers"), "ac_to_time_limit", &package->time_factor,
                          error))
        return false;
    package->manifest->limits.time = microseconds(seconds);
    package->derives_time = seconds == 0;
    package->rounds_time_up = !icpc->legacy;
    package->time_step = MAX(microseconds(step), 1000);
    package->time_factor = fmin(package->time_factor, 1000);
    return true;
}

static bool read_limits(const Icpc *icpc, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {
        "time_limit", "time_multiplier", "time_multipliers", "time_resolution", "memory", "output", NULL};
    json_t *limits = json_member(file->root, "limits");
    if (limits && !json_is_object(limits))
        return fail(error, ERROR_INVALID,
                    "problem.yaml: under \"limits:\", write indented lines such as \"memory: 512\".");
    static const char *const INNER[] = {"time_limit", "memory", NULL};
    for (const char *const *key = INNER; *key; key++)
        if (json_member(file->root, *key))
            return fail(error, ERROR_INVALID, "problem.yaml: \"%s\" belongs under \"limits:\". Indent it there.", *key);
    double memory = 2048, output = 8, validation_time = 60, validation_memory = 2048, validation_output = 8;
    if (!yaml_file_check_keys(file, limits, KEYS, error) || !yaml_file_number(file, limits, "memory", &memory, error) ||
        !yaml_file_number(file, limits, "output", &output, error) ||
        !yaml_file_number(file, limits, "validation_time", &validation_time, error) ||
        !yaml_file_number(file, limits, "validation_memory", &validation_memory, error) ||
        !yaml_file_number(file, limits, "validation_output", &validation_output, error))
        return false;
    Manifest *manifest = icpc->package->manifest;
    manifest->limits = (Limits){.memory = llround(memory * MIB), .output = llround(output * MIB)};
    manifest->validator_limits = (Limits){.time = microseconds(validation_time),
                                          .memory = llround(validation_memory * MIB),
                                          .output = llround(validation_output * MIB)};
    return read_time(icpc, file, limits, error);
}

/* output_validator/ is a program, or wraps one. Each source or folder in output_validators/ is a program. */
static bool find_program(Package *package, const char *folder, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    const char *inner = NULL;
    int programs = 0;
    for (GStrv name = names; *name; name++) {
        inner = package_is_folder(package, *name) ? *name : inner;
        programs += inner == *name || package_language(package, *name);
    }
    if (programs > 1 && g_str_has_suffix(folder, "s"))
        return package_refuse(folder, "more than one output validator", error);
    if (!inner || programs > 1)
        return validator_take_folder(package, folder, error);
    return validator_take_folder(package, inner, error);
}

static bool read_validator(const Icpc *icpc, const YamlFile *file, GError **error)
{
    Package *package = icpc->package;
    json_t *validation = json_member(file->root, "validation");
    g_autofree char *folder =
        package_find(package, "", "output_validator") ?: package_find(package, "", "output_validators");
    g_auto(GStrv) entries = package_list(package, folder, NULL);
    bool present = entries && *entries;
    bool interactive =
        yaml_has_word(validation, "interactive") || yaml_has_word(json_member(file->root, "type"), "interactive");
    bool custom = interactive || yaml_has_word(validation, "custom") || (present && !icpc->legacy);
    package->manifest->flags = yaml_words(json_member(file->root, "validator_flags"));
    package->manifest->validator = interactive ? VALIDATOR_ICPC_INTERACTIVE
                                   : custom    ? VALIDATOR_ICPC_CUSTOM
                                               : VALIDATOR_ICPC;
    if (custom && !present)
        return fail(error, ERROR_INVALID, "problem.yaml asks for a validator, but there is none. Put one in %s/.",
                    icpc->legacy ? "output_validators" : "output_validator");
    if (present && !custom)
        return fail(error, ERROR_INVALID,
                    "%s would not be used. Remove it, or put \"validation: custom\" in problem.yaml.", folder);
    return !custom || find_program(package, folder, error);
}

bool icpc_read(Package *package, GError **error)
{
    package->manifest = manifest_new();
    package->manifest->slow = false;
    package->normalisation = NORMALISE_LINE_ENDS;
    Icpc icpc = {.package = package};
    g_autofree char *name = package_find(package, "", "problem.yaml") ?: package_find(package, "", "problem.yml");
    g_auto(YamlFile) file = {0};
    return package_read_yaml(package, name, &file, error) && read_type(&icpc, &file, error) &&
           read_limits(&icpc, &file, error) && read_validator(&icpc, &file, error) && icpc_read_data(&icpc, error);
}
