/* exercise.yaml. */
#include "grader/base/error.h"
#include "grader/base/text.h"
#include "grader/problem/formats/exercise.h"

#define DEFAULT_TIME ((gint64)2 * G_USEC_PER_SEC)
#define SHORTEST_TIME ((gint64)20 * 1000)
#define LONGEST_TIME ((gint64)3600 * G_USEC_PER_SEC)
#define LONGEST_BARE_SECONDS 300 /* a larger number with no unit was probably meant as milliseconds */
#define MOST_POINTS 1000000000

static const char *const KEYS[] = {"title",      "points",       "languages",    "main",      "build",   "run",
                                   "time_limit", "memory_limit", "compare",      "tolerance", "prompts", "exit_status",
                                   "weights",    "python",       "time_factors", NULL};

/* The format is ours alone, so a key that we do not know can only be a mistake. */
static bool check_keys(const Package *package, const YamlFile *file, GError **error)
{
    if (!package_check_keys(package, file->name, file->root, KEYS, error))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach (file->root, key, value) {
        g_autofree char *lower = g_ascii_strdown(key, -1);
        if (!g_strv_contains(KEYS, lower)) {
            g_autofree char *known = g_strjoinv(", ", (GStrv)KEYS);
            return fail(error, ERROR_INVALID, "%s: there is no key \"%.80s\". Use one of: %s.", file->name, key, known);
        }
        if (!json_is_null(value) && json_member(file->root, lower) != value)
            return fail(error, ERROR_INVALID, "%s gives %s twice. Remove one of them.", file->name, lower);
    }
    return true;
}

/* Leaves *text NULL if the key is absent or empty. */
static bool read_text(const YamlFile *file, const char *key, char **text, GError **error)
{
    const json_t *value = json_member(file->root, key);
    if (!value)
        return true;
    if (!json_is_string(value))
        return fail(error, ERROR_INVALID, "%s: %s must be one value, not a list. Put it in quotes.", file->name, key);
    g_autofree char *copy = g_strstrip(g_strdup(json_string_value(value)));
    if (*copy)
        *text = g_steal_pointer(&copy);
    return true;
}

/* The first of `words` is the default. */
static bool read_choice(const YamlFile *file, const char *key, const char *const *words, int *choice, GError **error)
{
    g_autofree char *word = NULL;
    if (!read_text(file, key, &word, error))
        return false;
    for (*choice = 0; words[*choice]; ++*choice)
        if (!word || g_ascii_strcasecmp(word, words[*choice]) == 0)
            return true;
    g_autofree char *known = g_strjoinv(", ", (GStrv)words);
    return fail(error, ERROR_INVALID, "%s: %s cannot be \"%.80s\". Use one of: %s.", file->name, key, word, known);
}

static bool parse_amount(mpq_t amount, const char *text)
{
    if (!text || !fraction_parse(amount, text))
        return false;
    return mpq_sgn(amount) >= 0 && mpq_cmp_ui(amount, MOST_POINTS, 1) <= 0;
}

static bool read_points(Package *package, const YamlFile *file, GError **error)
{
    Exercise *exercise = package->manifest->exercise;
    g_autofree char *text = NULL;
    if (!read_text(file, "points", &text, error))
        return false;
    if (text && (!parse_amount(exercise->points, text) || mpq_sgn(exercise->points) == 0))
        return fail(error, ERROR_INVALID, "%s: points is \"%.80s\". Write a number above 0, such as 10 or 2.5.",
                    file->name, text);
    package->states_points = text != NULL;
    return true;
}

static bool read_time(const YamlFile *file, Limits *limits, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(file, "time_limit", &text, error))
        return false;
    limits->time = DEFAULT_TIME;
    if (!text)
        return true;
    g_autofree char *as_seconds = g_strconcat(text, "s", NULL);
    bool is_bare = text[strspn(text, "0123456789.")] == '\0';
    gint64 longest = is_bare ? (gint64)LONGEST_BARE_SECONDS * G_USEC_PER_SEC : LONGEST_TIME;
    bool parsed = duration_parse(is_bare ? as_seconds : text, &limits->time);
    if (parsed && limits->time >= SHORTEST_TIME && limits->time <= longest)
        return true;
    return fail(error, ERROR_INVALID,
                "%s: time_limit is \"%.80s\". Write a time from 20ms to 1h with its unit, such as 2s or 500ms.",
                file->name, text);
}

static bool read_memory(const YamlFile *file, Limits *limits, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_text(file, "memory_limit", &text, error))
        return false;
    if (!text)
        return true;
    if (size_parse(text, &limits->memory) && limits->memory >= MIB && limits->memory <= 1024 * GIB)
        return true;
    return fail(error, ERROR_INVALID, "%s: memory_limit is \"%.80s\". Write a size in MiB or GiB, such as 256MiB.",
                file->name, text);
}

static bool add_language(const Package *package, const YamlFile *file, const char *word, GStrvBuilder *languages,
                         GError **error)
{
    static const struct {
        const char *name, *word;
    } NAMES[] = {{"python", "py"}, {"python3", "py"}, {"c++", "cpp"}, {"output-only", "cat"}};
    g_autofree char *lower = g_ascii_strdown(word + (*word == '.'), -1);
    const char *known = lower;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (g_str_equal(lower, NAMES[i].name))
            known = NAMES[i].word;
    const char *id = g_hash_table_lookup(package->extensions, known);
    if (!id)
        return fail(error, ERROR_INVALID,
                    "%s: languages has \"%.80s\", which is unknown. Use extensions or ids, such as [py, java, c].",
                    file->name, word);
    g_strv_builder_add(languages, known);
    /* A language may have several extensions, and a problem is asked only about the usual one. */
    if (!g_str_has_prefix(id, known))
        g_strv_builder_add(languages, id);
    return true;
}

static bool read_languages(Package *package, const YamlFile *file, GError **error)
{
    const json_t *value = json_member(file->root, "languages");
    if (!value)
        return true;
    g_auto(GStrv) items = yaml_words(value);
    g_autofree char *joined = g_strjoinv(",", items);
    g_auto(GStrv) words = g_strsplit_set(joined, ", ", -1);
    g_autoptr(GStrvBuilder) languages = g_strv_builder_new();
    for (GStrv word = words; *word; word++)
        if (**word && !add_language(package, file, *word, languages, error))
            return false;
    package->manifest->languages = g_strv_builder_end(languages);
    if (!package->manifest->languages[0])
        return fail(error, ERROR_INVALID, "%s: languages names none. Remove it, or list some: [py, java].", file->name);
    return true;
}

static bool read_rules(const YamlFile *file, Exercise *exercise, GError **error)
{
    int choice = 0;
    if (!read_choice(file, "prompts", (const char *const[]){"ignore", "keep", NULL}, &choice, error))
        return false;
    exercise->keeps_prompts = choice == 1;
    if (!read_choice(file, "exit_status", (const char *const[]){"zero", "any", "0", NULL}, &choice, error))
        return false;
    exercise->any_exit_status = choice == 1;
    if (!read_choice(file, "compare", COMPARE_NAMES, &choice, error))
        return false;
    exercise->compare = choice;
    if (json_member(file->root, "tolerance") && exercise->compare != COMPARE_NUMBERS)
        return fail(error, ERROR_INVALID, "%s: tolerance would have no effect. Add \"compare: numbers\", or remove it.",
                    file->name);
    return yaml_file_number(file, file->root, "tolerance", &exercise->tolerance, error);
}

static bool read_weights(const YamlFile *file, Exercise *exercise, GError **error)
{
    json_t *weights = json_member(file->root, "weights");
    if (weights && !json_is_object(weights))
        return fail(error, ERROR_INVALID, "%s: under \"weights:\", write indented lines such as \"hidden.big: 3\".",
                    file->name);
    g_auto(Fraction) weight;
    mpq_init(weight);
    const char *pattern;
    json_t *value;
    json_object_foreach (weights, pattern, value) {
        if (!parse_amount(weight, json_string_value(value)))
            return fail(error, ERROR_INVALID, "%s: the weight of \"%.80s\" must be a number, 0 or more.", file->name,
                        pattern);
        json_array_append_new(exercise->weights, json_pack("[s o]", pattern, fraction_exact_json(weight)));
    }
    return true;
}

static bool read_texts(const YamlFile *file, Exercise *exercise, GError **error)
{
    if (!read_text(file, "title", &exercise->title, error) || !read_text(file, "main", &exercise->main, error))
        return false;
    return read_text(file, "build", &exercise->build, error) && read_text(file, "run", &exercise->run, error);
}

static Manifest *new_manifest(void)
{
    Manifest *manifest = manifest_new();
    manifest->exercise = exercise_new();
    manifest->policy = POLICY_EACH;
    manifest->verdict_rule = VERDICT_RULE_OMEGAUP;
    manifest->slow = false; /* only omegaUp's packages are found to be slow */
    manifest_add_group(manifest, "visible");
    manifest_add_group(manifest, "hidden");
    return manifest;
}

bool exercise_read_settings(Package *package, GError **error)
{
    package->manifest = new_manifest();
    Exercise *exercise = package->manifest->exercise;
    Limits *limits = &package->manifest->limits;
    g_autofree char *name = package_find(package, "", "exercise.yaml") ?: package_find(package, "", "exercise.yml");
    g_auto(YamlFile) file = {0};
    if (!package_read_yaml(package, name, &file, error) || !check_keys(package, &file, error))
        return false;
    if (!read_texts(&file, exercise, error) || !read_points(package, &file, error))
        return false;
    if (!read_time(&file, limits, error) || !read_memory(&file, limits, error))
        return false;
    if (!read_languages(package, &file, error) || !read_rules(&file, exercise, error))
        return false;
    if (!language_rules_read(&package->manifest->language_rules, file.root, file.name, error))
        return false;
    return read_weights(&file, exercise, error);
}
