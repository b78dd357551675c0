/* omegaUp's inline problem, the `input` of an ephemeral run, made a version like any other. */
#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/cache/folder.h"
#include "grader/problem/manifest.h"
#include "grader/problem/snapshot.h"

#define BLOCK (4 * KIB)

static const Limits CAPS = {
    .time = 10 * G_USEC_PER_SEC, .overall_wall_time = 10 * G_USEC_PER_SEC, .memory = GIB, .output = 20 * MIB};

/* A case's members, and the files that they become. */
static const struct {
    const char *key, *suffix;
    bool always;
} PARTS[] = {{"in", ".in", true}, {"out", ".out", true}, {"validator_stderr", ".expected-failure", false}};

static gint64 capped(gint64 wanted, gint64 cap)
{
    return wanted > 0 ? MIN(wanted, cap) : cap;
}

static void apply_caps(Manifest *manifest)
{
    Limits *limits = &manifest->limits, *validator = &manifest->validator_limits;
    *limits = (Limits){.time = capped(limits->time, CAPS.time),
                       .overall_wall_time = capped(limits->overall_wall_time, CAPS.overall_wall_time),
                       .memory = capped(limits->memory, CAPS.memory),
                       .output = capped(limits->output, CAPS.output)};
    *validator = (Limits){.time = MIN(validator->time, CAPS.time),
                          .memory = MIN(validator->memory, CAPS.memory),
                          .output = MIN(validator->output, CAPS.output)};
    manifest->validator_timed = manifest->validator == VALIDATOR_CUSTOM;
}

static bool has_texts_as_parts(const json_t *object)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++) {
        const json_t *part = json_member(object, PARTS[i].key);
        if (part && !json_is_string(part))
            return false;
    }
    return json_is_object(object);
}

/* A part that is left out is empty. Beside a key such as "output", that is surely not what was meant. */
static const char *misnamed_part(json_t *object)
{
    if (json_member(object, "in") && json_member(object, "out"))
        return NULL;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        bool is_known = g_ascii_strcasecmp(key, "weight") == 0;
        for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++)
            is_known |= g_ascii_strcasecmp(key, PARTS[i].key) == 0;
        if (!is_known)
            return key;
    }
    return NULL;
}

static bool add_case(Manifest *manifest, const char *name, json_t *object, GError **error)
{
    if (!manifest_check_name(name, error))
        return false;
    if (!has_texts_as_parts(object))
        return fail(error, ERROR_INVALID, "input: case \"%s\" must be like {\"in\": \"1 2\", \"out\": \"3\"}.", name);
    const char *misnamed = misnamed_part(object);
    if (misnamed)
        return fail(error, ERROR_INVALID,
                    "input: case \"%s\" has the key \"%.60s\". Call its texts \"in\" and \"out\".", name, misnamed);
    Case *item = manifest_add_case(manifest, NULL, name);
    json_t *weight = json_member(object, "weight");
    if (weight && (!fraction_from_json(item->weight, weight) || mpq_sgn(item->weight) < 0))
        return fail(error, ERROR_INVALID, "input: the weight of case \"%s\" must be a number, 0 or more.", name);
    return true;
}

static bool add_cases(Manifest *manifest, json_t *cases, const Settings *settings, mpq_t total_weight, GError **error)
{
    if (json_object_size(cases) == 0)
        return fail(error, ERROR_INVALID,
                    "input has no cases. Add \"cases\": {\"NAME\": {\"in\": ..., \"out\": ...}}.");
    gint64 most = MIN(settings->max_inline_cases, settings->max_cases);
    if ((gint64)json_object_size(cases) > most)
        return fail(error, ERROR_TOO_BIG, "input has more than %" G_GINT64_FORMAT " cases. Remove some, or raise %s.",
                    most, most == settings->max_inline_cases ? "max_inline_cases" : "max_cases");
    const char *name;
    json_t *object;
    json_object_foreach (cases, name, object)
        if (!add_case(manifest, name, object, error))
            return false;
    if (!manifest_check_weights(manifest, error))
        return false;
    mpq_set_ui(total_weight, 0, 1);
    for (guint i = 0; i < manifest->cases->len; i++)
        mpq_add(total_weight, total_weight, ((const Case *)manifest->cases->pdata[i])->weight);
    manifest_group_by_name(manifest);
    if (mpq_sgn(total_weight) == 0)
        return fail(error, ERROR_INVALID, "input: the weights add up to 0. Give at least one case a positive weight.");
    return true;
}

/* An empty file takes room too. */
static gint64 room_for(GBytes *content)
{
    return ((gint64)g_bytes_get_size(content) / BLOCK + 1) * BLOCK;
}

static bool write_text(const Stage *stage, const char *name, const json_t *text, gint64 *size, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new_static(json_string_value(text), json_string_length(text));
    *size += room_for(content);
    return stage_write(stage, name, content, error);
}

static bool write_files(const Stage *stage, const Manifest *manifest, const json_t *input, gint64 *size, GError **error)
{
    g_autoptr(GBytes) settings = manifest_text(manifest);
    *size = room_for(settings);
    const json_t *cases = json_member(input, "cases");
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        for (size_t part = 0; part < G_N_ELEMENTS(PARTS); part++) {
            json_t *text = json_member(json_object_get(cases, item->name), PARTS[part].key);
            g_autofree char *name = g_strconcat("cases/", item->name, PARTS[part].suffix, NULL);
            if ((PARTS[part].always || json_string_length(text) > 0) && !write_text(stage, name, text, size, error))
                return false;
        }
    }
    if (manifest->validator == VALIDATOR_CUSTOM) {
        json_t *program = json_member(json_member(input, "validator"), "custom_validator");
        g_autofree char *name = g_strconcat("validator.", manifest->language, NULL);
        if (!write_text(stage, name, json_member(program, "source"), size, error))
            return false;
    }
    return stage_write(stage, "settings.json", settings, error);
}

Problem *snapshot_from_inline(const json_t *input, const Settings *settings, const char *store, mpq_t total_weight,
                              gint64 *size, GError **error)
{
    g_autoptr(Manifest) manifest = manifest_from_inline(input, error);
    if (!manifest || !add_cases(manifest, json_member(input, "cases"), settings, total_weight, error))
        return NULL;
    apply_caps(manifest);
    manifest_complete(manifest, settings->scoring);
    g_autoptr(Stage) stage = stage_new(store, error);
    if (!stage || !write_files(stage, manifest, input, size, error))
        return NULL;
    return snapshot_seal(stage, store, false, error);
}

static bool take_rules(Manifest *manifest, const Problem *like, GError **error)
{
    manifest->limits = like->limits;
    manifest->limits.overall_wall_time = 0;
    manifest->languages = g_strdupv(like->languages);
    manifest->code_limit = like->code_limit;
    if (!like->exercise)
        return true;
    g_autoptr(json_t) exercise = exercise_json(like->exercise);
    json_object_set_new(exercise, "Weights", json_array());
    json_object_set_new(exercise, "Compare", json_string(COMPARE_NAMES[COMPARE_TOKEN]));
    manifest->exercise = exercise_from_json(exercise, error);
    return manifest->exercise != NULL;
}

static bool copy_provided(const Stage *stage, const Problem *like, gint64 *size, GError **error)
{
    g_autofree char *from = g_build_filename(like->folder, EXERCISE_PROVIDED, NULL);
    g_autofree char *to = g_build_filename(stage->path, EXERCISE_PROVIDED, NULL);
    if (!like->exercise || !g_file_test(from, G_FILE_TEST_IS_DIR))
        return true;
    if (mkdir(to, 0700) != 0)
        return fail_errno(error, "Cannot make %s", to);
    *size += file_tree_size(from);
    return folder_copy(from, to, error);
}

Problem *snapshot_for_try(const json_t *input, const Problem *like, const Settings *settings, const char *store,
                          gint64 *size, GError **error)
{
    g_autoptr(Manifest) manifest = manifest_from_inline(input, error);
    g_auto(Fraction) weight;
    mpq_init(weight);
    if (!manifest || !add_cases(manifest, json_member(input, "cases"), settings, weight, error))
        return NULL;
    if (!take_rules(manifest, like, error))
        return NULL;
    apply_caps(manifest);
    manifest_complete(manifest, settings->scoring);
    g_autoptr(Stage) stage = stage_new(store, error);
    if (!stage || !write_files(stage, manifest, input, size, error) || !copy_provided(stage, like, size, error))
        return NULL;
    return snapshot_seal(stage, store, false, error);
}
