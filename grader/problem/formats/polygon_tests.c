/* A Polygon testset: its tests, how the missing ones are made, and its groups with their points. */
#include "grader/base/error.h"
#include "grader/problem/formats/polygon.h"

#define MAX_GROUPS 1000

typedef struct {
    const char *name;
    const json_t *element; /* its <group>, or NULL if only tests name it */
    GArray *tests;         /* of size_t: indices among the testset's */
    bool is_begun, is_added;
} PolygonGroup;

typedef struct {
    Package *package;
    const YamlFile *file;
    const json_t *testset, *tests;
    bool in_percent, has_points;
    GPtrArray *groups;   /* of PolygonGroup, by their first tests */
    GHashTable *by_name; /* the same */
} Testset;

static void group_free(void *data)
{
    PolygonGroup *group = data;
    g_array_unref(group->tests);
    g_free(group);
}

/* The pattern is a package's, so it is never given to printf. */
static char *name_by_pattern(const Testset *set, const char *key, size_t number, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple("%(0[1-9]|)d", listed_text(set->testset, key) ?: "", 0, 0);
    if (g_strv_length(parts) != 3) {
        fail(error, ERROR_INVALID, "%s: <%s> must be a path with one number, such as tests/%%02d.", set->file->name,
             key);
        return NULL;
    }
    g_autofree char *path =
        g_strdup_printf("%s%0*zu%s", parts[0], (int)g_ascii_strtoll(parts[1], NULL, 10), number, parts[2]);
    return listed_name(set->file, "", path, error);
}

static const json_t *find_executable(const Testset *set, const char *word)
{
    const json_t *executables =
        json_member(xml_child(xml_child(set->file->root, "files"), "executables"), "executable");
    for (size_t i = 0; i < json_array_size(executables); i++) {
        const json_t *source = xml_child(json_array_get(executables, i), "source");
        const char *base = base_name(listed_text(source, "path") ?: "");
        if (g_str_has_prefix(base, word) && strrchr(base, '.') == base + strlen(word))
            return source;
    }
    return NULL;
}

static bool read_recipe(const Testset *set, const json_t *test, const char *input, Recipe *recipe, GError **error)
{
    const char *command = listed_text(test, "cmd");
    if (!command)
        return fail(error, ERROR_INVALID, "%s needs %s, which the package does not have. Add it.", set->file->name,
                    input);
    g_auto(GStrv) words = NULL;
    if (!strpbrk(command, "\"'")) /* a backslash or a # then means itself */
        words = yaml_words(json_member(test, "cmd"));
    else if (!g_shell_parse_argv(command, NULL, &words, NULL))
        words = NULL;
    const json_t *source = words && *words ? find_executable(set, words[0]) : NULL;
    if (!source)
        return fail(error, ERROR_INVALID,
                    "%s: %s is made by \"%.200s\", which is none of the <executables>. Add the file.", set->file->name,
                    input, command);
    g_autofree char *name = listed_file(set->package, set->file, "", listed_text(source, "path"), error);
    if (!name)
        return false;
    recipe->generator = listed_generator(set->package, name, polygon_language(source), error);
    recipe->arguments = g_strdupv(words + 1);
    recipe->file = g_strdup(listed_text(test, "from-file"));
    return recipe->generator != NULL;
}

static Case *add_test(const Testset *set, Group *group, size_t index, GError **error)
{
    Package *package = set->package;
    g_autofree char *input = name_by_pattern(set, "input-path-pattern", index + 1, error);
    if (!input)
        return NULL;
    g_autofree char *answer = name_by_pattern(set, "answer-path-pattern", index + 1, error);
    if (!answer)
        return NULL;
    bool has_input = listed_exists(package, input), has_answer = listed_exists(package, answer);
    if (!has_answer && !package->reference) {
        fail(error, ERROR_INVALID, "%s is missing, and there is no solution tagged \"main\" to make it. Add either.",
             answer);
        return NULL;
    }
    g_autofree char *name = g_strdup_printf("%02zu", index + 1);
    Case *item = listed_add_case(package, group, name, has_input ? input : NULL, has_answer ? answer : NULL, error);
    if (!item)
        return NULL;
    const json_t *test = json_array_get(set->tests, index);
    const char *own_group = listed_text(test, "group");
    item->input_arguments = json_pack("[s s s* s*]", "--testset", "tests", own_group ? "--group" : NULL, own_group);
    if (has_input)
        return item;
    return read_recipe(set, test, input, &item->recipe, error) ? item : NULL;
}

static double points_of(const json_t *element)
{
    return g_ascii_strtod(listed_text(element, "points") ?: "0", NULL);
}

/* A complete group states its points, and may repeat them on a test. Otherwise the tests carry them. */
static void weigh_group(const Testset *set, const PolygonGroup *from, Group *group, guint first)
{
    Manifest *manifest = set->package->manifest;
    bool is_complete = g_strcmp0(listed_text(from->element, "points-policy"), "complete-group") == 0;
    double sum = 0;
    for (guint i = 0; i < from->tests->len; i++) {
        Case *item = manifest->cases->pdata[first + i];
        item->full_score = points_of(json_array_get(set->tests, g_array_index(from->tests, size_t, i)));
        fraction_snap(item->weight, item->full_score);
        sum += item->full_score;
    }
    double whole = points_of(from->element) > 0 ? points_of(from->element) : sum;
    if (is_complete) {
        group->policy = POLICY_MIN;
        listed_share(manifest, first, whole);
    } else {
        group->keep_going = true;
    }
    if (!is_complete && whole - sum > SCORE_GAP)
        package_warn(set->package, "%s: the group \"%.80s\" says %g points, but its tests decide, and they have %g.",
                     set->file->name, from->name, whole, sum);
    for (guint i = first; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        if (set->in_percent)
            item->full_score = 100;
        else if (is_complete)
            item->full_score = whole;
    }
}

static bool add_group(const Testset *set, PolygonGroup *from, GError **error);

/* The groups that it depends on come first. */
static bool add_dependencies(const Testset *set, const PolygonGroup *from, const json_t *needed, GError **error)
{
    for (size_t i = 0; i < json_array_size(needed); i++) {
        const char *name = listed_text(json_array_get(needed, i), "group") ?: "";
        PolygonGroup *earlier = g_hash_table_lookup(set->by_name, name);
        if (!earlier || (earlier->is_begun && !earlier->is_added))
            return fail(error, ERROR_INVALID, "%s: the group \"%.80s\" depends on \"%.80s\", which %s. Mend that.",
                        set->file->name, from->name, name, earlier ? "depends on it in turn" : "has no tests");
        if (!add_group(set, earlier, error))
            return false;
    }
    return true;
}

static bool add_group(const Testset *set, PolygonGroup *from, GError **error)
{
    if (from->is_added)
        return true;
    from->is_begun = true;
    const json_t *needed = json_member(xml_child(from->element, "dependencies"), "dependency");
    if (!add_dependencies(set, from, needed, error))
        return false;
    from->is_added = true;

    Manifest *manifest = set->package->manifest;
    Group *group = manifest_add_group(manifest, from->name);
    for (size_t i = 0; i < json_array_size(needed); i++)
        listed_add_word(&group->after, listed_text(json_array_get(needed, i), "group"));
    guint first = manifest->cases->len;
    for (guint i = 0; i < from->tests->len; i++)
        if (!add_test(set, group, g_array_index(from->tests, size_t, i), error))
            return false;
    weigh_group(set, from, group, first);
    return true;
}

/* With no points there is one group, in the tests' own order, and the first failure ends a run. */
static bool add_pass_or_fail(const Testset *set, GError **error)
{
    Manifest *manifest = set->package->manifest;
    listed_pass_or_fail(manifest);
    Group *group = manifest_add_group(manifest, "tests");
    for (size_t i = 0; i < json_array_size(set->tests); i++)
        if (!add_test(set, group, i, error))
            return false;
    bool points_are_on = json_member(json_array_get(set->tests, 0), "points") != NULL;
    set->package->derives_points = points_are_on && manifest->validator == VALIDATOR_TESTLIB;
    return true;
}

static bool check_element(Testset *set, json_t *element, const char *const *keys, GError **error)
{
    double points = 0;
    if (!yaml_file_number(set->file, element, "points", &points, error))
        return false;
    set->has_points |= points > 0;
    return package_check_keys(set->package, set->file->name, element, keys, error);
}

static bool sort_tests(Testset *set, GError **error)
{
    static const char *const KEYS[] = {"method", "cmd", "from-file", "group", "points", "sample", "description", NULL};
    for (size_t i = 0; i < json_array_size(set->tests); i++) {
        json_t *test = json_array_get(set->tests, i);
        if (!check_element(set, test, KEYS, error))
            return false;
        const char *name = listed_text(test, "group") ?: "tests";
        PolygonGroup *group = g_hash_table_lookup(set->by_name, name);
        if (!group) {
            group = g_new(PolygonGroup, 1);
            *group = (PolygonGroup){.name = name, .tests = g_array_new(FALSE, FALSE, sizeof(size_t))};
            g_ptr_array_add(set->groups, group);
            g_hash_table_insert(set->by_name, (char *)name, group);
        }
        g_array_append_val(group->tests, i);
    }
    if (set->groups->len > MAX_GROUPS)
        return fail(error, ERROR_TOO_BIG, "%s has more than %d groups. Join some.", set->file->name, MAX_GROUPS);
    return true;
}

static bool read_groups(Testset *set, GError **error)
{
    static const char *const KEYS[] = {"name", "points", "points-policy", "feedback-policy", "dependencies", NULL};
    const json_t *elements = json_member(xml_child(set->testset, "groups"), "group");
    for (size_t i = 0; i < json_array_size(elements); i++) {
        json_t *element = json_array_get(elements, i);
        if (!check_element(set, element, KEYS, error))
            return false;
        const char *name = listed_text(element, "name") ?: "";
        const char *policy = listed_text(element, "points-policy") ?: "each-test";
        if (!g_str_equal(policy, "each-test") && !g_str_equal(policy, "complete-group"))
            return package_refuse(set->file->name, "a points-policy other than each-test and complete-group", error);
        PolygonGroup *group = g_hash_table_lookup(set->by_name, name);
        if (group ? group->element != NULL : points_of(element) > 0)
            return fail(error, ERROR_INVALID, "%s: the group \"%.80s\" %s. Mend that.", set->file->name, name,
                        group ? "is given twice" : "has points but no tests");
        if (group)
            group->element = element;
    }
    return true;
}

bool polygon_read_tests(Package *package, const YamlFile *file, json_t *testset, bool in_percent, GError **error)
{
    static const char *const KEYS[] = {"name",  "time-limit", "memory-limit",        "test-count", "input-path-pattern",
                                       "tests", "groups",     "answer-path-pattern", NULL};
    if (!package_check_keys(package, file->name, testset, KEYS, error))
        return false;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const json_t *tests = json_member(xml_child(testset, "tests"), "test");
    Testset set = {package, file, testset, tests, in_percent, .groups = groups, .by_name = by_name};
    double count = (double)json_array_size(tests);
    if (!yaml_file_number(file, testset, "test-count", &count, error))
        return false;
    if (count == 0)
        return package_refuse_no_cases(package, error);
    if (count != (double)json_array_size(tests))
        return fail(error, ERROR_INVALID, "%s: <test-count> is %g, but <tests> has %zu. Mend one of them.", file->name,
                    count, json_array_size(tests));
    if (!sort_tests(&set, error) || !read_groups(&set, error))
        return false;
    if (!set.has_points)
        return add_pass_or_fail(&set, error);
    package->manifest->stop = STOP_GROUP;
    for (guint i = 0; i < groups->len; i++)
        if (!add_group(&set, groups->pdata[i], error))
            return false;
    return true;
}
