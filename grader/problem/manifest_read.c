/* Reading settings.json, in the server's dialect or the authors', and the like parts of an inline problem. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"
#include "grader/files/fileset.h"
#include "grader/problem/manifest.h"

/* Larger limits are cut to these, so that no sum or multiple of them overflows. */
#define LONGEST (86400.0 * G_USEC_PER_SEC)
#define LARGEST (1024.0 * GIB)

/* What omegaUp's runners allow a problem whose MemoryLimit is negative, for "no limit". */
#define OMEGAUP_HARD_MEMORY (640 * MIB)

#define MAX_KEY_SHOWN 60
#define MAX_COMPLAINT 1000

/* The first complaint is kept and reading goes on, so that no step needs to check the one before it. */
typedef struct {
    Manifest *manifest;
    const char *what;
    Origin origin;
    double unit;    /* the microseconds that a bare 1 means */
    bool is_inline; /* a request's own problem, whose sender can be told of a doubt only by a refusal */
    GError *error;
} ManifestReader;

G_GNUC_PRINTF(2, 3) static void complain(ManifestReader *reader, const char *format, ...)
{
    if (reader->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shortened = text_shorten(text, MAX_COMPLAINT);
    g_autofree char *shown = text_visible(shortened, -1);
    fail(&reader->error, ERROR_INVALID, "%s: %s", reader->what, shown);
}

/* JSON_REAL stands for any number that is not negative, and JSON_TRUE for either boolean. */
static bool has_type(const json_t *value, json_type type)
{
    if (type == JSON_REAL)
        return json_is_number(value) && json_number_value(value) >= 0;
    if (type == JSON_TRUE)
        return json_is_boolean(value);
    return json_typeof(value) == type;
}

static json_t *member(ManifestReader *reader, const json_t *object, const char *key, json_type type)
{
    static const char *const TYPES[] = {[JSON_OBJECT] = "an object: {...}",
                                        [JSON_ARRAY] = "a list: [...]",
                                        [JSON_STRING] = "text in double quotes",
                                        [JSON_REAL] = "a number, 0 or more",
                                        [JSON_TRUE] = "true or false"};
    json_t *value = json_member(object, key);
    if (!value || has_type(value, type))
        return value;
    complain(reader, "\"%s\" must be %s.", key, TYPES[type]);
    return NULL;
}

static const char *text_member(ManifestReader *reader, const json_t *object, const char *key)
{
    const char *text = json_string_value(member(reader, object, key, JSON_STRING));
    return text && *text ? text : NULL;
}

static void read_number(ManifestReader *reader, const json_t *object, const char *key, double *number)
{
    json_t *value = member(reader, object, key, JSON_REAL);
    if (value)
        *number = json_number_value(value);
}

static void read_choice(ManifestReader *reader, const json_t *object, const char *key, const char *const *names,
                        int *choice)
{
    const char *word = text_member(reader, object, key);
    if (!word)
        return;
    for (int i = 0; names[i]; i++) {
        if (g_ascii_strcasecmp(word, names[i]) == 0) {
            *choice = i;
            return;
        }
    }
    if (names == POLICY_NAMES && reader->origin == ORIGIN_VERSION)
        return; /* omegaUp takes any other word for its default */
    g_autofree char *known = g_strjoinv(", ", (GStrv)names);
    complain(reader, "\"%s\" is an unknown %s. Use one of: %s.", word, key, known);
}

static GStrv read_words(ManifestReader *reader, const json_t *object, const char *key)
{
    json_t *list = member(reader, object, key, JSON_ARRAY);
    if (!list)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *word = json_string_value(json_array_get(list, i));
        if (word)
            g_strv_builder_add(words, word);
        else
            complain(reader, "each item of \"%s\" must be text in double quotes.", key);
    }
    return g_strv_builder_end(words);
}

static bool is_listed(const char *key, const char *const *keys)
{
    for (; keys && *keys; keys++)
        if (g_ascii_strcasecmp(key, *keys) == 0)
            return true;
    return false;
}

static void warn_of_key(ManifestReader *reader, const char *key)
{
    g_autofree char *shown = text_visible(key, MIN(strlen(key), MAX_KEY_SHOWN));
    g_ptr_array_add(reader->manifest->warnings,
                    g_strdup_printf("%s: gradefs does not know the key \"%s\", so it has no effect. Remove it, or "
                                    "check that no mark depends on it.",
                                    reader->what, shown));
}

/* Keys match in any letter case, so of "Limits" and "limits" only one is read. */
static void check_twins(ManifestReader *reader, json_t *object, const char *const *known)
{
    for (; *known; known++) {
        int count = 0;
        const char *key;
        json_t *value;
        json_object_foreach (object, key, value)
            count += g_ascii_strcasecmp(key, *known) == 0;
        if (count > 1)
            g_ptr_array_add(reader->manifest->warnings,
                            g_strdup_printf("%s: \"%s\" is given twice, in different letter cases, and only one "
                                            "counts. Remove the other.",
                                            reader->what, *known));
    }
}

/* A key that resembles one of `known` is a slip, which would leave the default in force. `others` are read too, or
 * change no mark, but are too short or too alike to guess at. Any other key gets a warning. */
static void check_keys(ManifestReader *reader, json_t *object, const char *const *known, const char *const *others)
{
    if (reader->origin != ORIGIN_PACKAGE)
        return;
    check_twins(reader, object, known);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (is_listed(key, known) || is_listed(key, others))
            continue;
        const char *nearest = text_nearest(key, known);
        if (nearest)
            complain(reader, "there is no key \"%s\". Did you mean \"%s\"?", key, nearest);
        else if (reader->is_inline)
            complain(reader, "there is no key \"%.60s\". Correct or remove it.", key);
        else
            warn_of_key(reader, key);
    }
}

/* For keys that are ours, but mean nothing with this kind of validator. */
static void warn_if_idle(ManifestReader *reader, const json_t *object, const char *key, bool is_used)
{
    if (is_used || reader->origin != ORIGIN_PACKAGE || !json_member(object, key))
        return;
    for (void *at = json_object_iter((json_t *)object); at; at = json_object_iter_next((json_t *)object, at))
        if (g_ascii_strcasecmp(json_object_iter_key(at), key) == 0)
            key = json_object_iter_key(at); /* as its author spells it */
    g_ptr_array_add(reader->manifest->warnings,
                    g_strdup_printf("%s: \"%s\" has no effect with the validator \"%s\". Remove it, or choose another "
                                    "validator.",
                                    reader->what, key, validator_kind_name(reader->manifest->validator)));
}

static gint64 read_duration(ManifestReader *reader, const json_t *limits, const char *key)
{
    json_t *value = json_member(limits, key);
    gint64 parsed = 0;
    if (json_is_number(value) && json_number_value(value) >= 0)
        return llround(fmin(json_number_value(value) * reader->unit, LONGEST));
    if (value && !(json_is_string(value) && duration_parse(json_string_value(value), &parsed)))
        complain(reader, "\"%s\" must be a time with its unit, such as \"1s\" or \"1500ms\".", key);
    return llround(fmin((double)parsed, LONGEST));
}

static gint64 read_size(ManifestReader *reader, const json_t *limits, const char *key)
{
    json_t *value = json_member(limits, key);
    gint64 parsed = 0;
    if (json_is_number(value) && (json_number_value(value) >= 0 || reader->origin == ORIGIN_VERSION))
        return llround(CLAMP(json_number_value(value), 0, LARGEST));
    if (value && !(json_is_string(value) && size_parse(json_string_value(value), &parsed)))
        complain(reader, "\"%s\" must be a number of bytes, or a size such as \"64KiB\" or \"256MiB\".", key);
    return llround(fmin((double)parsed, LARGEST));
}

static const char *const LIMIT_KEYS[] = {
    "TimeLimit", "ExtraWallTime", "OverallWallTimeLimit", "MemoryLimit", "OutputLimit", "InputLimit", NULL};

static Limits read_limits(ManifestReader *reader, const json_t *parent)
{
    json_t *object = member(reader, parent, "Limits", JSON_OBJECT);
    check_keys(reader, object, LIMIT_KEYS, NULL);
    Limits limits = {0};
    limits.time = read_duration(reader, object, "TimeLimit");
    limits.extra_wall_time = read_duration(reader, object, "ExtraWallTime");
    limits.overall_wall_time = read_duration(reader, object, "OverallWallTimeLimit");
    limits.memory = read_size(reader, object, "MemoryLimit");
    if (json_number_value(json_member(object, "MemoryLimit")) < 0)
        limits.memory = OMEGAUP_HARD_MEMORY;
    limits.output = read_size(reader, object, "OutputLimit");
    return limits;
}

/* Limits that no program could meet come from a number in the wrong unit. */
static void check_units(ManifestReader *reader, const json_t *root)
{
    const Limits *limits = &reader->manifest->limits;
    json_t *time = json_member(json_member(root, "Limits"), "TimeLimit");
    if (time && limits->time == 0)
        complain(reader, "\"TimeLimit\" is 0, which no program can meet. Write one such as \"2s\".");
    if (json_is_number(time) && limits->time < 20 * 1000)
        complain(reader, "\"TimeLimit\" comes to %g ms, as a bare number here means %s. Write the unit, as in \"2s\".",
                 (double)limits->time / 1000, reader->unit == G_USEC_PER_SEC ? "seconds" : "milliseconds");
    if (limits->memory > 0 && limits->memory < MIB)
        complain(reader, "\"MemoryLimit\" is %" G_GINT64_FORMAT " bytes. Write the unit, as in \"256MiB\".",
                 limits->memory);
    for (const char *const *key = LIMIT_KEYS; *key; key++)
        if (json_member(root, *key))
            complain(reader, "\"%s\" belongs inside \"Limits\": {...}. Move it there.", *key);
}

static bool stays_inside(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    return *path && *path != '/' && !g_strv_contains((const char *const *)parts, "..");
}

static GStrv read_paths(ManifestReader *reader, const json_t *object, const char *key)
{
    GStrv paths = read_words(reader, object, key);
    for (GStrv path = paths; path && *path; path++)
        if (!stays_inside(*path))
            complain(reader, "the validator's file \"%s\" is outside the package. Move it inside.", *path);
    return paths;
}

static void read_kind(ManifestReader *reader, const json_t *object)
{
    const char *name = text_member(reader, object, "Name");
    reader->manifest->names_validator = name != NULL;
    if (!name || validator_kind_parse(name, &reader->manifest->validator))
        return;
    g_autofree char *known = validator_kind_list();
    complain(reader, "\"%s\" is an unknown validator. Use one of: %s.", name, known);
}

static void read_program(ManifestReader *reader, const json_t *object)
{
    Manifest *manifest = reader->manifest;
    manifest->language = g_strdup(text_member(reader, object, "Lang"));
    manifest->files = read_paths(reader, object, "Files");
    manifest->data = read_paths(reader, object, "Data");
    manifest->validator_timed = json_is_true(member(reader, object, "CountsWallTime", JSON_TRUE));
    if (manifest->language && strchr(manifest->language, '/'))
        complain(reader, "\"%s\" is not a language id. Use one such as py3.", manifest->language);
}

static void read_program_files(ManifestReader *reader, const json_t *parent, const char *key, ProgramFiles *program)
{
    const json_t *object = member(reader, parent, key, JSON_OBJECT);
    if (!object)
        return;
    *program = (ProgramFiles){.language = g_strdup(text_member(reader, object, "Lang")),
                              .files = read_paths(reader, object, "Files"),
                              .data = read_paths(reader, object, "Data")};
    if (!program->language || !program->files || !program->files[0])
        complain(reader, "\"%s\" needs its \"Lang\" and its \"Files\".", key);
}

static void read_passes(ManifestReader *reader, const json_t *object)
{
    ValidatorKind kind = reader->manifest->validator;
    bool can_have = kind == VALIDATOR_ICPC_CUSTOM || kind == VALIDATOR_ICPC_INTERACTIVE;
    double passes = 0;
    read_number(reader, object, "Passes", &passes);
    warn_if_idle(reader, object, "Passes", can_have);
    reader->manifest->passes = can_have ? (int)fmin(passes, MAX_PASSES) : 0;
}

static void read_manager(ManifestReader *reader, const json_t *object)
{
    double processes = 1;
    read_number(reader, object, "Processes", &processes);
    if (processes < 1 || processes > MAX_MANAGED_PROCESSES)
        complain(reader, "\"Processes\" must be from 1 to %d.", MAX_MANAGED_PROCESSES);
    else
        reader->manifest->processes = (int)processes;
    reader->manifest->uses_fifos = json_is_true(member(reader, object, "Fifos", JSON_TRUE));
}

/* What only an interactive validator has. */
static void read_interaction(ManifestReader *reader, const json_t *object)
{
    ValidatorKind kind = reader->manifest->validator;
    if (kind == VALIDATOR_TESTLIB_INTERACTIVE)
        read_program_files(reader, object, "Checker", &reader->manifest->checker);
    if (kind == VALIDATOR_CMS_MANAGER)
        read_manager(reader, object);
    warn_if_idle(reader, object, "Checker", kind == VALIDATOR_TESTLIB_INTERACTIVE);
    warn_if_idle(reader, object, "Processes", kind == VALIDATOR_CMS_MANAGER);
    warn_if_idle(reader, object, "Fifos", kind == VALIDATOR_CMS_MANAGER);
}

static void read_validator(ManifestReader *reader, const json_t *root)
{
    static const char *const KEYS[] = {"Name",        "Tolerance", "GroupScorePolicy", "group_score_policy",
                                       "VerdictRule", "Lang",      "Limits",           "Flags",
                                       "Files",       NULL};
    static const char *const OTHERS[] = {"Data",      "CountsWallTime", "custom_validator", "Checker",
                                         "Processes", "Fifos",          "Passes",           NULL};
    Manifest *manifest = reader->manifest;
    json_t *object = member(reader, root, "Validator", JSON_OBJECT);
    check_keys(reader, object, KEYS, OTHERS);
    read_kind(reader, object);
    warn_if_idle(reader, object, "Flags", validator_is_addition(manifest->validator));
    warn_if_idle(reader, object, "Files", validator_is_addition(manifest->validator));
    /* omegaUp writes a tolerance beside every name, so only one that stands alone is a mistake. */
    warn_if_idle(reader, object, "Tolerance", json_member(object, "Name") != NULL);
    warn_if_idle(reader, object, "Lang", json_member(object, "Name") != NULL);
    if (!reader->is_inline && reader->origin == ORIGIN_PACKAGE && json_member(object, "custom_validator"))
        warn_of_key(reader, "custom_validator");
    read_number(reader, object, "Tolerance", &manifest->tolerance);
    read_choice(reader, object, "group_score_policy", POLICY_NAMES, &manifest->policy);
    read_choice(reader, object, "GroupScorePolicy", POLICY_NAMES, &manifest->policy);
    read_choice(reader, object, "VerdictRule", VERDICT_RULE_NAMES, &manifest->verdict_rule);
    manifest->flags = read_words(reader, object, "Flags");
    if (validator_is_program(manifest->validator))
        read_program(reader, object);
    /* Where it has no name, the setting `validator` may yet make it a program. */
    if (validator_is_program(manifest->validator) || manifest->interactive || !manifest->names_validator)
        manifest->validator_limits = read_limits(reader, object);
    read_interaction(reader, object);
    read_passes(reader, object);
}

static void read_case(ManifestReader *reader, Group *group, json_t *object, GHashTable *seen)
{
    static const char *const KEYS[] = {"Weight", "ExactWeight", "FullScore", NULL};
    static const char *const OTHERS[] = {"Name", "Flags", "MaxScore", "Arguments", NULL};
    check_keys(reader, object, KEYS, OTHERS);
    const char *name = text_member(reader, object, "Name");
    if (!name || strchr(name, '/') || !g_hash_table_add(seen, (char *)name)) {
        complain(reader, "each case needs a \"Name\" of its own, with no slash, unlike \"%s\".", name ? name : "");
        return;
    }
    Case *item = manifest_add_case(reader->manifest, group, name);
    double weight = reader->origin == ORIGIN_PACKAGE;
    read_number(reader, object, "Weight", &weight);
    fraction_snap(item->weight, weight);
    const char *exact = text_member(reader, object, "ExactWeight");
    if (exact && (!fraction_parse(item->weight, exact) || mpq_sgn(item->weight) < 0))
        complain(reader, "\"ExactWeight\" of case \"%s\" must be a fraction such as \"50/3\".", name);
    item->flags = read_words(reader, object, "Flags");
    read_number(reader, object, "FullScore", &item->full_score);
    read_number(reader, object, "MaxScore", &item->max_score);
    g_autoptr(GError) cause = NULL;
    if (reader->origin == ORIGIN_PACKAGE)
        item->setup.arguments = read_words(reader, object, "Arguments");
    else if (!case_setup_read(&item->setup, object, &cause))
        complain(reader, "%s", cause->message);
    warn_if_idle(reader, object, "Flags", validator_is_addition(reader->manifest->validator));
    warn_if_idle(reader, object, "FullScore", validator_is_addition(reader->manifest->validator));
}

/* `earlier` is the names of the groups before it. */
static void read_after(ManifestReader *reader, Group *group, const json_t *object, GHashTable *earlier)
{
    group->after = read_words(reader, object, "After");
    group->after_in_full = json_is_true(member(reader, object, "AfterInFull", JSON_TRUE));
    for (GStrv name = group->after; name && *name; name++)
        if (!g_hash_table_contains(earlier, *name))
            complain(reader, "the group \"%s\" comes \"After\" \"%s\", which is not a group before it.", group->name,
                     *name);
    g_hash_table_add(earlier, group->name);
}

static void read_groups(ManifestReader *reader, const json_t *root)
{
    static const char *const KEYS[] = {"Policy", "KeepGoing", NULL};
    static const char *const OTHERS[] = {"Name", "Cases", "Grading", "After", "AfterInFull", NULL};
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *groups = member(reader, root, "Cases", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        json_t *object = json_array_get(groups, i), *cases = member(reader, object, "Cases", JSON_ARRAY);
        check_keys(reader, object, KEYS, OTHERS);
        if (json_array_size(cases) == 0)
            continue;
        const char *name = text_member(reader, object, "Name");
        Group *group = manifest_add_group(reader->manifest, name ? name : "");
        read_choice(reader, object, "Policy", POLICY_NAMES, &group->policy);
        group->grading = json_incref(member(reader, object, "Grading", JSON_OBJECT));
        group->keep_going = json_is_true(member(reader, object, "KeepGoing", JSON_TRUE));
        read_after(reader, group, object, earlier);
        for (size_t j = 0; j < json_array_size(cases); j++)
            read_case(reader, group, json_array_get(cases, j), seen);
    }
}

static bool is_authors_dialect(const json_t *root)
{
    return !json_member(root, "Cases") && !json_object_get(root, "Limits") &&
           (json_object_get(root, "limits") || json_object_get(root, "validator"));
}

static void read_misc(ManifestReader *reader, json_t *misc)
{
    static const char *const KEYS[] = {"group_score_policy", "languages", NULL};
    static const char *const HARMLESS[] = {
        "alias",         "visibility", "email_clarifications", "tags", "admins", "admin-groups",
        "problem_level", "show_diff",  "allow_user_add_tags",  NULL};
    /* No program in another language reads a Karel world by mistake, so there is nothing to warn of. */
    static const char *const KAREL[] = {"karel", "kj,kp", "kp,kj", NULL};
    check_keys(reader, misc, KEYS, HARMLESS);
    read_choice(reader, misc, "group_score_policy", POLICY_NAMES, &reader->manifest->policy);
    const char *languages = json_string_value(json_member(misc, "languages"));
    if (!languages || g_str_equal(languages, "all") || reader->origin != ORIGIN_PACKAGE)
        return;
    if (g_strv_contains(KAREL, languages))
        return;
    g_ptr_array_add(reader->manifest->warnings,
                    g_strdup("settings.json: \"languages\" under \"misc\" is for omegaUp's site, and gradefs accepts "
                             "every language. To accept only some, list them at the top: \"Languages\": [\"cpp\"]."));
}

static void read_submission_limits(ManifestReader *reader, const json_t *root)
{
    Manifest *manifest = reader->manifest;
    manifest->code_limit = read_size(reader, root, "CodeLimit");
    manifest->languages = read_words(reader, root, "Languages");
    const json_t *rules = member(reader, root, "LanguageRules", JSON_OBJECT);
    g_autoptr(GError) cause = NULL;
    if (!language_rules_read(&manifest->language_rules, rules, "\"LanguageRules\"", &cause))
        complain(reader, "%s", cause->message);
    manifest->saved_as = g_strdup(text_member(reader, root, "IncludeWith"));
    if (manifest->saved_as && (strchr(manifest->saved_as, '/') || !fileset_check_name(manifest->saved_as, NULL)))
        complain(reader, "\"IncludeWith\" must be a file's name without its extension, such as \"solution\".");
    if (manifest->languages && !manifest->languages[0])
        complain(reader, "\"Languages\" is empty, so nothing could be submitted. Remove it, or list some.");
}

static char *read_file_name(ManifestReader *reader, const json_t *root, const char *key)
{
    const char *name = text_member(reader, root, key);
    if (name && !manifest_check_name(name, NULL))
        complain(reader, "\"%s\" must be a file's name with no folder, such as \"input.txt\".", key);
    return g_strdup(name);
}

/* How a submission is compiled and run. */
static void read_surroundings(ManifestReader *reader, const json_t *root)
{
    Manifest *manifest = reader->manifest;
    manifest->input_file = read_file_name(reader, root, "InputFile");
    manifest->output_file = read_file_name(reader, root, "OutputFile");
    if ((manifest->input_file || manifest->output_file) && validator_is_interactive(manifest->validator))
        complain(reader, "an interactive problem has no \"InputFile\" or \"OutputFile\". Remove them.");
    manifest->defines = read_words(reader, root, "Defines");
    for (GStrv name = manifest->defines; name && *name; name++)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", *name, 0, 0))
            complain(reader, "\"Defines\" has \"%s\". Give only the names of macros, such as \"EVAL\".", *name);
}

/* Only a version has this member. An author writes exercise.yaml. */
static void read_exercise(ManifestReader *reader, const json_t *root)
{
    const json_t *object = json_object_get(root, "Exercise");
    if (!object || reader->origin != ORIGIN_VERSION)
        return;
    g_autoptr(GError) cause = NULL;
    reader->manifest->exercise = exercise_from_json(object, &cause);
    if (cause)
        complain(reader, "%s", cause->message);
}

static Manifest *finish(ManifestReader *reader, GError **error)
{
    if (!reader->error)
        return reader->manifest;
    g_propagate_error(error, reader->error);
    manifest_free(reader->manifest);
    return NULL;
}

Manifest *manifest_parse(GBytes *text, Origin origin, GError **error)
{
    static const char *const KEYS[] = {"Limits",    "Validator", "VerdictRule",   "StopRule",
                                       "Languages", "CodeLimit", "LanguageRules", NULL};
    static const char *const OTHERS[] = {"Cases",       "Slow",    "Interactive", "misc",       "title",
                                         "source",      "$schema", "InputFile",   "OutputFile", "Defines",
                                         "IncludeWith", "Grader",  NULL};
    g_autoptr(json_t) root = json_parse_bytes(text, "settings.json", error);
    if (!root)
        return NULL;
    Manifest *manifest = manifest_new();
    bool authors = origin == ORIGIN_PACKAGE && is_authors_dialect(root);
    ManifestReader reader = {manifest, "settings.json", origin, authors ? 1000 : G_USEC_PER_SEC};
    check_keys(&reader, root, KEYS, OTHERS);
    manifest->limits = read_limits(&reader, root);
    if (origin == ORIGIN_PACKAGE)
        check_units(&reader, root);
    if (json_is_object(json_member(root, "Interactive")))
        manifest->interactive = json_incref(json_member(root, "Interactive"));
    read_misc(&reader, json_member(root, "misc"));
    read_validator(&reader, root);
    read_exercise(&reader, root);
    read_groups(&reader, root);
    read_program_files(&reader, root, "Grader", &manifest->grader);
    read_submission_limits(&reader, root);
    read_surroundings(&reader, root);
    read_choice(&reader, root, "VerdictRule", VERDICT_RULE_NAMES, &manifest->verdict_rule);
    read_choice(&reader, root, "StopRule", STOP_NAMES, &manifest->stop);
    json_t *slow = member(&reader, root, "Slow", JSON_TRUE);
    manifest->slow = slow ? json_is_true(slow) : UNSTATED;
    if (origin == ORIGIN_PACKAGE && json_is_true(json_member(root, "Interactive")))
        g_ptr_array_add(manifest->warnings, g_strdup("settings.json: \"Interactive\": true has no effect. For an "
                                                     "interactive problem, use ICPC's format: see docs/icpc.md."));
    return finish(&reader, error);
}

/* omegaUp's site may send more than these, so only what is surely meant for one of them is refused. */
static void check_inline_parts(ManifestReader *reader, const json_t *input)
{
    static const char *const PARTS[] = {"limits", "validator", NULL};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)input, key, value) {
        const char *nearest = text_nearest(key, PARTS);
        if (nearest && !is_listed(key, PARTS))
            complain(reader, "there is no key \"%s\". Did you mean \"%s\"?", key, nearest);
        if (text_nearest(key, LIMIT_KEYS))
            complain(reader, "\"%s\" belongs inside \"limits\": {...}. Move it there.", key);
    }
}

Manifest *manifest_from_inline(const json_t *input, GError **error)
{
    Manifest *manifest = manifest_new();
    ManifestReader reader = {manifest, "input", ORIGIN_PACKAGE, G_USEC_PER_SEC, .is_inline = true};
    check_inline_parts(&reader, input);
    manifest->validator = VALIDATOR_TOKEN_CASELESS;
    manifest->limits = read_limits(&reader, input);
    read_validator(&reader, input);
    if (manifest->validator == VALIDATOR_CUSTOM) {
        json_t *program = member(&reader, json_member(input, "validator"), "custom_validator", JSON_OBJECT);
        const char *language = text_member(&reader, program, "language");
        if (!language || !text_member(&reader, program, "source") ||
            !g_regex_match_simple("^[a-z0-9+-]{1,32}\\z", language, 0, 0))
            complain(&reader,
                     "a custom validator needs \"custom_validator\", with its \"source\" and \"language\" id.");
        g_free(manifest->language);
        manifest->language = g_strdup(language);
        manifest->validator_limits = read_limits(&reader, program);
    } else if (validator_is_addition(manifest->validator)) {
        complain(&reader, "an inline problem cannot use the ICPC validators, or other judges'. Use one of omegaUp's.");
    }
    if (manifest->data)
        complain(&reader, "an inline validator is one source. Leave out \"Data\".");
    if (json_member(input, "interactive"))
        complain(&reader, "an inline problem cannot use libinteractive. Install it as a package.");
    return finish(&reader, error);
}
