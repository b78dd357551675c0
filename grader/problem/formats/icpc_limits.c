/* An ICPC package's `limits` and `languages`. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/formats/icpc.h"

/* The numbers under `limits`, in the format's own units: seconds, MiB, and KiB for `code`. 0 is "not stated". */
typedef struct {
    double time, resolution, multiplier, margin;
    double memory, output, code;
    double compilation_time, compilation_memory;
    double validation_time, validation_memory, validation_output, validation_passes;
} IcpcLimits;

static bool read_positive(const YamlFile *file, const json_t *object, const char *key, double *number, GError **error)
{
    if (!yaml_file_number(file, object, key, number, error))
        return false;
    if (json_member(object, key) && *number == 0)
        return fail(error, ERROR_INVALID, "%s: %s is 0, which nothing can meet. Raise it, or leave it out.", file->name,
                    key);
    return true;
}

static bool read_multipliers(const Icpc *icpc, const YamlFile *file, IcpcLimits *stated, GError **error)
{
    static const char *const KEYS[] = {"ac_to_time_limit", "time_limit_to_tle", NULL};
    YamlFile limits = {file->name, json_member(file->root, "limits")};
    if (!icpc_check_keys(icpc, &limits, "time_multipliers", KEYS, NULL, error))
        return false;
    /* The margin changes no mark, so one that makes no sense is passed over. */
    const json_t *multipliers = json_member(limits.root, "time_multipliers");
    const json_t *margin = json_member(multipliers, KEYS[1]) ?: json_member(limits.root, "time_safety_margin");
    stated->margin = g_ascii_strtod(json_string_value(margin) ?: "", NULL);
    if (!(stated->margin >= 1 && stated->margin <= 100))
        stated->margin = icpc->edition == ICPC_LEGACY ? 2 : 1.5;
    return read_positive(file, multipliers, KEYS[0], &stated->multiplier, error);
}

static bool read_numbers(const Icpc *icpc, const YamlFile *file, IcpcLimits *stated, GError **error)
{
    static const char *const HARMLESS[] = {"time_safety_margin", NULL};
    const struct {
        const char *key;
        double *number;
    } numbers[] = {
        {"memory", &stated->memory},
        {"output", &stated->output},
        {"code", &stated->code},
        {"time_limit", &stated->time},
        {"time_resolution", &stated->resolution},
        {"time_multiplier", &stated->multiplier},
        {"compilation_time", &stated->compilation_time},
        {"compilation_memory", &stated->compilation_memory},
        {"validation_time", &stated->validation_time},
        {"validation_memory", &stated->validation_memory},
        {"validation_passes", &stated->validation_passes},
        {"validation_output", &stated->validation_output},
    };
    const char *keys[G_N_ELEMENTS(numbers) + 2] = {[G_N_ELEMENTS(numbers)] = "time_multipliers"};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        keys[i] = numbers[i].key;
        if (json_member(file->root, keys[i]))
            return fail(error, ERROR_INVALID, "%s: \"%s\" belongs under \"limits:\". Indent it there.", file->name,
                        keys[i]);
        if (!read_positive(file, json_member(file->root, "limits"), keys[i], numbers[i].number, error))
            return false;
    }
    if (!icpc_check_keys(icpc, file, "limits", keys, HARMLESS, error))
        return false;
    return read_multipliers(icpc, file, stated, error);
}

/* The format promises a compiler at least this much, and here that is the machine's setting. */
static void check_compilation(const Package *package, const IcpcLimits *stated)
{
    if (icpc_microseconds(stated->compilation_time) > package->settings->compile_time)
        package_warn(package, "problem.yaml: compilation_time is more than the setting compile_time, which is what "
                              "holds. Raise that setting.");
    if (llround(stated->compilation_memory * MIB) > package->settings->compile_memory)
        package_warn(package, "problem.yaml: compilation_memory is more than the setting compile_memory, which is what "
                              "holds. Raise that setting.");
}

const char *icpc_language_word(const char *code)
{
    static const struct {
        const char *code, *word;
    } CODES[] = {
        {"c++", "cpp"},       {"cgmp", "c"},          {"cppgmp", "cpp"},    {"csharp", "cs"},  {"haskell", "hs"},
        {"javascript", "js"}, {"javaalgs4", "java"},  {"kotlin", "kt"},     {"pascal", "pas"}, {"python2", "py2"},
        {"python3", "py"},    {"python3numpy", "py"}, {"ruby", "rb"},       {"rust", "rs"},    {"ocaml", "ml"},
        {"perl", "pl"},       {"fortran", "f90"},     {"typescript", "ts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CODES); i++)
        if (g_str_equal(code, CODES[i].code))
            return CODES[i].word;
    return code;
}

static bool read_languages(const Package *package, const YamlFile *file, GError **error)
{
    json_t *value = json_member(file->root, "languages");
    if (!icpc_check_words(file, file->root, "languages", NULL, error))
        return false;
    if (!value || yaml_has_word(value, "all"))
        return true;

    g_auto(GStrv) codes = yaml_words(value);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool knows_one = false;
    for (GStrv code = codes; *code; code++) {
        g_autofree char *lower = g_ascii_strdown(*code, -1);
        if (g_str_has_suffix(lower, ",")) /* a list without its brackets */
            lower[strlen(lower) - 1] = '\0';
        const char *word = icpc_language_word(lower);
        g_strv_builder_add(words, word);
        if (g_hash_table_contains(package->extensions, word))
            knows_one = true;
        else
            package_warn(package,
                         "%s: languages has \"%s\", which is not a language here, so nothing can be submitted "
                         "in it. Correct it, or define it in the configuration.",
                         file->name, *code);
    }
    if (!knows_one)
        return fail(error, ERROR_INVALID,
                    "%s: languages names none that gradefs knows. Write \"all\", or a list such as [cpp, python3].",
                    file->name);
    package->manifest->languages = g_strv_builder_end(words);
    return true;
}

bool icpc_read_limits(const Icpc *icpc, const YamlFile *file, GError **error)
{
    Package *package = icpc->package;
    IcpcLimits stated = {.resolution = 1,
                         .multiplier = icpc->edition == ICPC_LEGACY ? 5 : 2,
                         .memory = 2048,
                         .output = 8,
                         .validation_time = 60,
                         .validation_memory = 2048,
                         .validation_output = 8,
                         .validation_passes = 2};
    if (!read_numbers(icpc, file, &stated, error))
        return false;
    check_compilation(package, &stated);

    Manifest *manifest = package->manifest;
    manifest->limits = (Limits){.time = icpc_microseconds(stated.time),
                                .memory = llround(stated.memory * MIB),
                                .output = llround(stated.output * MIB)};
    manifest->validator_limits = (Limits){.time = icpc_microseconds(stated.validation_time),
                                          .memory = llround(stated.validation_memory * MIB),
                                          .output = llround(stated.validation_output * MIB)};
    if (icpc->has_passes && (stated.validation_passes < 2 || stated.validation_passes > MAX_PASSES))
        return fail(error, ERROR_INVALID, "%s: validation_passes must be from 2 to %d.", file->name, MAX_PASSES);
    manifest->passes = icpc->has_passes ? (int)stated.validation_passes : 0;
    manifest->code_limit = llround(stated.code * KIB);
    package->rounds_time_up = icpc->edition != ICPC_LEGACY;
    package->time_step = MAX(icpc_microseconds(stated.resolution), 1000);
    package->time_factor = fmin(stated.multiplier, 1000);
    package->slow_margin = stated.margin;
    if (!icpc->takes_answers)
        return read_languages(package, file, error);
    /* No program runs, so there is no time limit to derive. */
    manifest->limits.time = manifest->limits.time ?: G_USEC_PER_SEC;
    manifest->languages = g_strdupv((char *[]){"cat", NULL});
    return true;
}
