/* Building a manifest, and writing it as the settings.json that runners get. */
#include "grader/problem/manifest.h"

#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/base/units.h"

#define SECOND ((gint64)G_USEC_PER_SEC)
#define MAX_CASE_NAME 200
#define MAX_DENOMINATOR_BITS 2048

/* omegaUp's runners have no word for "no overall limit". */
#define NO_OVERALL_LIMIT (86400 * SECOND)

const char *const POLICY_NAMES[] = {
    [POLICY_SUM_IF_NOT_ZERO] = "sum-if-not-zero",
    [POLICY_MIN] = "min",
    [POLICY_SUM] = "sum",
    [POLICY_EACH] = "each",
    [POLICY_PRODUCT] = "product",
    NULL,
};
const char *const VERDICT_RULE_NAMES[] = {[VERDICT_RULE_OMEGAUP] = "omegaup", [VERDICT_RULE_WORST] = "worst", NULL};
const char *const STOP_NAMES[] = {[STOP_NEVER] = "never", [STOP_GROUP] = "group", [STOP_RUN] = "run", NULL};

static void group_free(void *data)
{
    Group *group = data;
    g_free(group->name);
    g_strfreev(group->after);
    json_decref(group->grading);
    g_free(group);
}

static void case_free(void *data)
{
    Case *item = data;
    g_free(item->name);
    mpq_clear(item->weight);
    g_strfreev(item->flags);
    g_free(item->input);
    g_free(item->output);
    g_strfreev(item->recipe.arguments);
    g_free(item->recipe.file);
    g_free(item->recipe.text);
    json_decref(item->input_arguments);
    case_setup_clear(&item->setup);
    g_free(item);
}

static VersionFile *add_file(GPtrArray *files, const char *name, const char *source)
{
    VersionFile *file = g_new(VersionFile, 1);
    *file = (VersionFile){.name = g_strdup(name), .source = g_strdup(source)};
    g_ptr_array_add(files, file);
    return file;
}

static void file_free(void *data)
{
    VersionFile *file = data;
    g_free(file->name);
    g_free(file->source);
    g_clear_pointer(&file->content, g_bytes_unref);
    g_free(file);
}

void program_files_clear(ProgramFiles *program)
{
    g_free(program->language);
    g_strfreev(program->files);
    g_strfreev(program->data);
}

static void generator_free(void *data)
{
    program_files_clear(data);
    g_free(data);
}

Manifest *manifest_new(void)
{
    Manifest *manifest = g_new0(Manifest, 1);
    manifest->groups = g_ptr_array_new_with_free_func(group_free);
    manifest->cases = g_ptr_array_new_with_free_func(case_free);
    manifest->other_files = g_ptr_array_new_with_free_func(file_free);
    manifest->generators = g_ptr_array_new_with_free_func(generator_free);
    manifest->warnings = g_ptr_array_new_with_free_func(g_free);
    manifest->policy = manifest->verdict_rule = manifest->slow = UNSTATED;
    manifest->tolerance = 1e-6;
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    g_ptr_array_unref(manifest->groups);
    g_ptr_array_unref(manifest->cases);
    g_strfreev(manifest->flags);
    g_free(manifest->language);
    g_strfreev(manifest->files);
    g_strfreev(manifest->data);
    g_strfreev(manifest->languages);
    language_rules_clear(&manifest->language_rules);
    g_free(manifest->saved_as);
    json_decref(manifest->interactive);
    g_clear_pointer(&manifest->exercise, exercise_free);
    g_free(manifest->input_file);
    g_free(manifest->output_file);
    g_strfreev(manifest->defines);
    program_files_clear(&manifest->checker);
    program_files_clear(&manifest->grader);
    g_ptr_array_unref(manifest->generators);
    g_ptr_array_unref(manifest->other_files);
    g_ptr_array_unref(manifest->warnings);
    g_free(manifest);
}

Group *manifest_add_group(Manifest *manifest, const char *name)
{
    Group *group = g_new(Group, 1);
    *group = (Group){.name = g_strdup(name), .policy = UNSTATED};
    g_ptr_array_add(manifest->groups, group);
    return group;
}

Case *manifest_add_case(Manifest *manifest, Group *group, const char *name)
{
    Case *item = g_new(Case, 1);
    *item = (Case){.name = g_strdup(name), .group = group, .full_score = UNSTATED, .max_score = UNSTATED};
    mpq_init(item->weight);
    mpq_set_ui(item->weight, 1, 1);
    g_ptr_array_add(manifest->cases, item);
    return item;
}

VersionFile *manifest_add_file(Manifest *manifest, const char *name, const char *source)
{
    return add_file(manifest->other_files, name, source);
}

ProgramFiles *manifest_add_generator(Manifest *manifest)
{
    ProgramFiles *generator = g_new0(ProgramFiles, 1);
    g_ptr_array_add(manifest->generators, generator);
    return generator;
}

static void add_case_file(GPtrArray *files, const Case *item, const char *suffix, const char *source)
{
    g_autofree char *name = g_strconcat("cases/", item->name, suffix, NULL);
    add_file(files, name, source)->is_case = true;
}

GPtrArray *manifest_files(const Manifest *manifest)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(file_free);
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        add_case_file(files, item, ".in", item->input);
        add_case_file(files, item, ".out", item->output);
    }
    for (guint i = 0; i < manifest->other_files->len; i++) {
        const VersionFile *file = manifest->other_files->pdata[i];
        VersionFile *copy = add_file(files, file->name, file->source);
        if (file->content)
            copy->content = g_bytes_ref(file->content);
    }
    return files;
}

bool manifest_check_name(const char *name, GError **error)
{
    bool plain = *name && *name != '.' && strlen(name) <= MAX_CASE_NAME && g_utf8_validate(name, -1, NULL);
    for (const char *at = name; plain && *at; at++)
        plain = *at != '/' && *at != '\\' && !g_ascii_iscntrl(*at);
    if (plain)
        return true;
    g_autofree char *shown = text_visible(name, MIN(strlen(name), MAX_CASE_NAME));
    return fail(error, ERROR_INVALID,
                "\"%s\" cannot name a case. Rename it: use 1 to %d bytes of UTF-8, with no slash, backslash, control "
                "character or leading dot.",
                shown, MAX_CASE_NAME);
}

bool manifest_check_weights(const Manifest *manifest, GError **error)
{
    mpz_t common;
    mpz_init_set_ui(common, 1);
    bool small = true;
    for (guint i = 0; i < manifest->cases->len && small; i++) {
        const Case *item = manifest->cases->pdata[i];
        mpz_lcm(common, common, mpq_denref(item->weight));
        small = mpz_sizeinbase(common, 2) <= MAX_DENOMINATOR_BITS;
    }
    mpz_clear(common);
    if (small)
        return true;
    return fail(error, ERROR_INVALID, "The weights have no common denominator of at most %d bits. Use rounder ones.",
                MAX_DENOMINATOR_BITS);
}

GPtrArray *manifest_take_cases(Manifest *manifest)
{
    GPtrArray *cases = manifest->cases;
    manifest->cases = g_ptr_array_new_with_free_func(case_free);
    return cases;
}

static int compare_cases(const void *a, const void *b)
{
    const char *left = (*(Case *const *)a)->name, *right = (*(Case *const *)b)->name;
    size_t left_group = strcspn(left, "."), right_group = strcspn(right, ".");
    int order = memcmp(left, right, MIN(left_group, right_group));
    if (order == 0)
        order = (left_group > right_group) - (left_group < right_group);
    return order ? order : strcmp(left, right);
}

void manifest_group_by_name(Manifest *manifest)
{
    g_ptr_array_sort(manifest->cases, compare_cases);
    g_ptr_array_set_size(manifest->groups, 0);
    Group *group = NULL;
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        g_autofree char *name = g_strndup(item->name, strcspn(item->name, "."));
        if (!group || !g_str_equal(group->name, name))
            group = manifest_add_group(manifest, name);
        item->group = group;
    }
}

GHashTable *manifest_index(const Manifest *manifest)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        g_hash_table_insert(index, item->name, item);
    }
    return index;
}

static Limits or_defaults(Limits limits, gint64 time, gint64 output)
{
    limits.time = limits.time ? limits.time : time;
    limits.memory = limits.memory ? limits.memory : 256 * MIB;
    limits.output = limits.output ? limits.output : output;
    return limits;
}

void manifest_complete(Manifest *manifest, Scoring scoring)
{
    bool published = scoring == SCORING_PUBLISHED;
    manifest->limits = or_defaults(manifest->limits, SECOND, 10 * MIB);
    if (manifest->policy == UNSTATED)
        manifest->policy = published ? POLICY_SUM : POLICY_SUM_IF_NOT_ZERO;
    if (manifest->verdict_rule == UNSTATED)
        manifest->verdict_rule = published ? VERDICT_RULE_WORST : VERDICT_RULE_OMEGAUP;
}

Limits manifest_validator_limits(const Manifest *manifest)
{
    /* What a libinteractive problem's own program prints is the case's output. */
    gint64 output = manifest->interactive ? manifest->limits.output : 10 * KIB;
    return or_defaults(manifest->validator_limits, manifest->limits.time, output);
}

bool manifest_is_slow(const Manifest *manifest)
{
    if (manifest->slow != UNSTATED)
        return manifest->slow;
    gint64 each = manifest->limits.time + manifest->limits.extra_wall_time;
    if (manifest->validator == VALIDATOR_CUSTOM)
        each += manifest->validator_limits.time + manifest->validator_limits.extra_wall_time;
    gint64 overall = manifest->limits.overall_wall_time, seconds = (each + SECOND - 1) / SECOND;
    return (overall == 0 || overall > 30 * SECOND) && seconds * manifest->cases->len >= 30;
}

static json_t *duration_json(gint64 microseconds)
{
    g_autofree char *text = duration_text(microseconds);
    return json_string(text);
}

static json_t *limits_json(Limits limits)
{
    return json_pack("{so sI sI so so}", "ExtraWallTime", duration_json(limits.extra_wall_time), "MemoryLimit",
                     (json_int_t)limits.memory, "OutputLimit", (json_int_t)limits.output, "OverallWallTimeLimit",
                     duration_json(limits.overall_wall_time ? limits.overall_wall_time : NO_OVERALL_LIMIT), "TimeLimit",
                     duration_json(limits.time));
}

static void set_words(json_t *object, const char *key, GStrv words)
{
    if (!words)
        return;
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_text(*words, -1));
    json_object_set_new(object, key, list);
}

static json_t *case_json(const Case *item)
{
    json_t *object = json_pack("{ss so}", "Name", item->name, "Weight", fraction_json(item->weight));
    if (mpz_cmp_ui(mpq_denref(item->weight), 1) != 0) {
        g_autofree char *exact = fraction_text(item->weight);
        json_object_set_new(object, "ExactWeight", json_string(exact));
    }
    set_words(object, "Flags", item->flags);
    if (item->full_score != UNSTATED)
        json_object_set_new(object, "FullScore", json_plain_number(item->full_score));
    if (item->max_score > item->full_score)
        json_object_set_new(object, "MaxScore", json_plain_number(item->max_score));
    case_setup_write(&item->setup, object);
    return object;
}

static json_t *group_json(const Group *group, json_t *cases)
{
    json_t *object = json_pack("{ss so}", "Name", group->name, "Cases", cases);
    if (group->policy != UNSTATED)
        json_object_set_new(object, "Policy", json_string(POLICY_NAMES[group->policy]));
    if (group->keep_going)
        json_object_set_new(object, "KeepGoing", json_true());
    set_words(object, "After", group->after);
    if (group->grading)
        json_object_set(object, "Grading", group->grading);
    if (group->after_in_full)
        json_object_set_new(object, "AfterInFull", json_true());
    return object;
}

static json_t *groups_json(const Manifest *manifest)
{
    json_t *groups = json_array(), *cases = NULL;
    const Group *group = NULL;
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (item->group != group) {
            group = item->group;
            cases = json_array();
            json_array_append_new(groups, group_json(group, cases));
        }
        json_array_append_new(cases, case_json(item));
    }
    return groups;
}

static json_t *program_json(const ProgramFiles *program)
{
    json_t *object = json_pack("{so}", "Lang", json_text(program->language, -1));
    set_words(object, "Files", program->files);
    set_words(object, "Data", program->data);
    return object;
}

static json_t *validator_json(const Manifest *manifest)
{
    json_t *object = json_pack("{ss ss}", "Name", validator_kind_name(manifest->validator), "GroupScorePolicy",
                               POLICY_NAMES[manifest->policy]);
    if (manifest->validator == VALIDATOR_TOKEN_NUMERIC)
        json_object_set_new(object, "Tolerance", json_plain_number(manifest->tolerance));
    if (validator_is_program(manifest->validator))
        json_object_set_new(object, "Lang", json_text(manifest->language, -1));
    if (validator_is_program(manifest->validator) || manifest->interactive)
        json_object_set_new(object, "Limits", limits_json(manifest_validator_limits(manifest)));
    if (manifest->validator_timed)
        json_object_set_new(object, "CountsWallTime", json_true());
    if (validator_is_addition(manifest->validator)) {
        set_words(object, "Flags", manifest->flags);
        set_words(object, "Files", manifest->files);
    }
    set_words(object, "Data", manifest->data);
    if (manifest->checker.files)
        json_object_set_new(object, "Checker", program_json(&manifest->checker));
    if (manifest->passes > 0)
        json_object_set_new(object, "Passes", json_integer(manifest->passes));
    if (manifest->processes > 1)
        json_object_set_new(object, "Processes", json_integer(manifest->processes));
    if (manifest->uses_fifos)
        json_object_set_new(object, "Fifos", json_true());
    return object;
}

GBytes *manifest_text(const Manifest *manifest)
{
    g_autoptr(json_t) root =
        json_pack("{so so sb so}", "Cases", groups_json(manifest), "Limits", limits_json(manifest->limits), "Slow",
                  manifest_is_slow(manifest), "Validator", validator_json(manifest));
    if (manifest->verdict_rule != VERDICT_RULE_OMEGAUP)
        json_object_set_new(root, "VerdictRule", json_string(VERDICT_RULE_NAMES[manifest->verdict_rule]));
    if (manifest->stop != STOP_NEVER)
        json_object_set_new(root, "StopRule", json_string(STOP_NAMES[manifest->stop]));
    set_words(root, "Languages", manifest->languages);
    json_t *rules = language_rules_json(&manifest->language_rules);
    if (rules)
        json_object_set_new(root, "LanguageRules", rules);
    if (manifest->code_limit > 0)
        json_object_set_new(root, "CodeLimit", json_integer(manifest->code_limit));
    if (manifest->input_file)
        json_object_set_new(root, "InputFile", json_text(manifest->input_file, -1));
    if (manifest->output_file)
        json_object_set_new(root, "OutputFile", json_text(manifest->output_file, -1));
    set_words(root, "Defines", manifest->defines);
    if (manifest->interactive)
        json_object_set(root, "Interactive", manifest->interactive);
    if (manifest->grader.files)
        json_object_set_new(root, "Grader", program_json(&manifest->grader));
    if (manifest->saved_as)
        json_object_set_new(root, "IncludeWith", json_text(manifest->saved_as, -1));
    if (manifest->exercise)
        json_object_set_new(root, "Exercise", exercise_json(manifest->exercise));
    return json_line(root);
}
