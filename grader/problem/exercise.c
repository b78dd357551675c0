/* An exercise's settings and its cases' setups, to and from settings.json. */
#include "grader/problem/exercise.h"

#include "grader/base/error.h"

const char *const COMPARE_NAMES[] = {
    [COMPARE_TOKEN] = "token",
    [COMPARE_EXACT] = "exact",
    [COMPARE_CASELESS] = "caseless",
    [COMPARE_NUMBERS] = "numbers",
    [COMPARE_ENDS_WITH] = "ends-with",
    [COMPARE_REGEX] = "regex",
    NULL,
};

Exercise *exercise_new(void)
{
    Exercise *exercise = g_new(Exercise, 1);
    *exercise = (Exercise){.tolerance = 1e-6, .weights = json_array(), .joints = json_object()};
    mpq_init(exercise->points);
    mpq_set_ui(exercise->points, 1, 1);
    return exercise;
}

void exercise_free(Exercise *exercise)
{
    g_free(exercise->title);
    mpq_clear(exercise->points);
    g_free(exercise->main);
    g_free(exercise->build);
    g_free(exercise->run);
    json_decref(exercise->weights);
    json_decref(exercise->joints);
    g_free(exercise);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text, -1));
}

static char *copy_text(const json_t *object, const char *key)
{
    return g_strdup(json_string_value(json_object_get(object, key)));
}

json_t *exercise_json(const Exercise *exercise)
{
    json_t *object =
        json_pack("{so ss so sb sb sO}", "Points", fraction_exact_json(exercise->points), "Compare",
                  COMPARE_NAMES[exercise->compare], "Tolerance", json_plain_number(exercise->tolerance), "KeepsPrompts",
                  exercise->keeps_prompts, "AnyExitStatus", exercise->any_exit_status, "Weights", exercise->weights);
    set_text(object, "Title", exercise->title);
    set_text(object, "Main", exercise->main);
    set_text(object, "Build", exercise->build);
    set_text(object, "Run", exercise->run);
    if (json_object_size(exercise->joints) > 0)
        json_object_set(object, "Joints", exercise->joints);
    return object;
}

static bool read_compare(Exercise *exercise, const json_t *object)
{
    const char *word = json_string_value(json_object_get(object, "Compare"));
    for (CompareMode mode = 0; COMPARE_NAMES[mode]; mode++) {
        if (g_strcmp0(word, COMPARE_NAMES[mode]) == 0) {
            exercise->compare = mode;
            return true;
        }
    }
    return false;
}

Exercise *exercise_from_json(const json_t *object, GError **error)
{
    Exercise *exercise = exercise_new();
    exercise->title = copy_text(object, "Title");
    exercise->main = copy_text(object, "Main");
    exercise->build = copy_text(object, "Build");
    exercise->run = copy_text(object, "Run");
    exercise->tolerance = json_number_value(json_object_get(object, "Tolerance"));
    exercise->keeps_prompts = json_is_true(json_object_get(object, "KeepsPrompts"));
    exercise->any_exit_status = json_is_true(json_object_get(object, "AnyExitStatus"));
    json_array_extend(exercise->weights, json_object_get(object, "Weights"));
    json_object_update(exercise->joints, json_object_get(object, "Joints"));
    bool has_points = fraction_from_json(exercise->points, json_object_get(object, "Points"));
    if (has_points && read_compare(exercise, object))
        return exercise;
    exercise_free(exercise);
    fail(error, ERROR_INVALID, "\"Exercise\" needs its \"Points\" and a known \"Compare\". Install the package again.");
    return NULL;
}

void case_setup_clear(CaseSetup *setup)
{
    g_strfreev(setup->arguments);
    g_strfreev(setup->files);
    g_strfreev(setup->expect);
    g_free(setup->suite);
    g_free(setup->test);
    *setup = (CaseSetup){0};
}

static void set_list(json_t *object, const char *key, GStrv texts)
{
    if (!texts)
        return;
    json_t *list = json_array();
    for (; *texts; texts++)
        json_array_append_new(list, json_text(*texts, -1));
    json_object_set_new(object, key, list);
}

void case_setup_write(const CaseSetup *setup, json_t *object)
{
    set_list(object, "Arguments", setup->arguments);
    set_list(object, "Files", setup->files);
    set_list(object, "Expect", setup->expect);
    if (setup->ignores_output)
        json_object_set_new(object, "IgnoresOutput", json_true());
    set_text(object, "Suite", setup->suite);
    set_text(object, "Test", setup->test);
    if (setup->out_of > 0)
        json_object_set_new(object, "OutOf", json_plain_number(setup->out_of));
}

static GStrv copy_list(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    if (!list)
        return NULL;
    GStrv texts = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        texts[i] = g_strdup(json_string_value(json_array_get(list, i)) ?: "");
    return texts;
}

static bool check_paths(GStrv paths, GError **error)
{
    for (; paths && *paths; paths++) {
        g_auto(GStrv) parts = g_strsplit(*paths, "/", -1);
        if (!**paths || **paths == '/' || g_strv_contains((const char *const *)parts, ".."))
            return fail(error, ERROR_INVALID, "a case's file \"%s\" is outside its folder.", *paths);
    }
    return true;
}

bool case_setup_read(CaseSetup *setup, const json_t *object, GError **error)
{
    setup->arguments = copy_list(object, "Arguments");
    setup->files = copy_list(object, "Files");
    setup->expect = copy_list(object, "Expect");
    setup->ignores_output = json_is_true(json_object_get(object, "IgnoresOutput"));
    setup->suite = copy_text(object, "Suite");
    setup->test = copy_text(object, "Test");
    setup->out_of = MAX(json_number_value(json_object_get(object, "OutOf")), 0);
    return check_paths(setup->files, error) && check_paths(setup->expect, error);
}

Visibility exercise_visibility(const char *case_name)
{
    return g_str_has_prefix(case_name, "visible.") ? VISIBILITY_VISIBLE : VISIBILITY_HIDDEN;
}
