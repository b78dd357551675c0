/* Reading a Hydro problem: the subtasks, limits and checker of its config.yaml, or what its files' names say. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/hydro.h"
#include "grader/problem/formats/listed.h"
#include "grader/problem/input_validator.h"

const char *const HYDRO_KEYS[] = {"type", "time", "memory", "filename", "checker_type", "checker", "interactor",
                                  "subtasks", "cases",
                                  /* Refused unless empty. */
                                  "score", "user_extra_files", "time_limit_rate", "memory_limit_rate", "multi_pass",
                                  "manager", "num_processes", "subType",
                                  /* A checker's files are found by its source. The rest is for the site. */
                                  "judge_extra_files", "validator", "detail", "langs", NULL};

typedef struct {
    Package *package;
    const YamlFile *file;
    const char *folder; /* of config.yaml and the cases */
    bool has_limits;    /* the first case's, which the others must share */
} Hydro;

/* "1s", "1500ms", "256m", "1g": a number, and what its unit multiplies it by. */
static bool read_quantity(const Hydro *hydro, const char *key, const char *text, gint64 *quantity, GError **error)
{
    static const struct {
        const char *key, *unit;
        double factor;
    } UNITS[] = {{"time", "", 1000},    {"time", "ms", 1000}, {"time", "s", G_USEC_PER_SEC}, {"time", "us", 1},
                 {"memory", "", MIB},   {"memory", "k", KIB}, {"memory", "kb", KIB},         {"memory", "m", MIB},
                 {"memory", "mb", MIB}, {"memory", "g", GIB}, {"memory", "gb", GIB}};
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    double least = g_str_equal(key, "time") ? LEAST_TIME : MIB;
    for (size_t i = 0; i < G_N_ELEMENTS(UNITS); i++) {
        double product = number * UNITS[i].factor;
        if (g_str_equal(key, UNITS[i].key) && g_ascii_strcasecmp(unit, UNITS[i].unit) == 0 && product >= least &&
            product <= 1024.0 * GIB) {
            *quantity = llround(product);
            return true;
        }
    }
    return fail(error, ERROR_INVALID, "%s: %s is \"%.80s\". Write it as in \"time: 1500ms\" and \"memory: 256m\".",
                hydro->file->name, key, text);
}

static const char *inherited(const Hydro *hydro, const json_t *subtask, const json_t *item, const char *key,
                             const char *usual)
{
    const json_t *value = json_member(item, key) ?: json_member(subtask, key) ?: json_member(hydro->file->root, key);
    return value ? json_string_value(value) ?: "" : usual;
}

static bool read_limits(Hydro *hydro, const json_t *subtask, const json_t *item, GError **error)
{
    Limits *limits = &hydro->package->manifest->limits, own = *limits;
    if (!read_quantity(hydro, "time", inherited(hydro, subtask, item, "time", "1s"), &own.time, error) ||
        !read_quantity(hydro, "memory", inherited(hydro, subtask, item, "memory", "256m"), &own.memory, error))
        return false;
    if (hydro->has_limits && (own.time != limits->time || own.memory != limits->memory))
        return package_refuse(hydro->file->name, "a time or memory that differs between cases", error);
    *limits = own;
    hydro->has_limits = true;
    return true;
}

/* Each item's "score". Those with none share what is left of `total` in whole points, the last getting any extra. */
static double *share_scores(const Hydro *hydro, const json_t *items, double total, GError **error)
{
    size_t count = json_array_size(items), unstated = 0;
    g_autofree double *scores = g_new0(double, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!yaml_file_number(hydro->file, json_array_get(items, i), "score", &scores[i], error))
            return NULL;
        total -= scores[i];
        unstated += scores[i] == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (scores[i] > 0)
            continue;
        scores[i] = floor(MAX(total, 0) / (double)unstated--);
        total -= scores[i];
    }
    return g_steal_pointer(&scores);
}

static bool find_case_file(const Hydro *hydro, const json_t *item, const char *key, char **name, GError **error)
{
    const char *path = listed_text(item, key);
    if (!path || g_str_equal(path, "/dev/null"))
        return true;
    *name = listed_file(hydro->package, hydro->file, hydro->folder, path, error);
    return *name != NULL;
}

static Case *add_case(Hydro *hydro, Group *group, const json_t *subtask, size_t index, GError **error)
{
    static const char *const KEYS[] = {"input", "output", "score", "time", "memory", "id", NULL};
    json_t *item = json_array_get(json_member(subtask, "cases"), index);
    if (!package_check_keys(hydro->package, hydro->file->name, item, KEYS, error) ||
        !read_limits(hydro, subtask, item, error))
        return NULL;
    g_autofree char *input = NULL, *output = NULL;
    if (!find_case_file(hydro, item, "input", &input, error) || !find_case_file(hydro, item, "output", &output, error))
        return NULL;
    g_autofree char *name = g_strdup_printf("%s.%zu", group->name, index + 1);
    if (!output && !validator_is_program(hydro->package->manifest->validator)) {
        fail(error, ERROR_INVALID, "%s: case %s (%s) has no output. Add one.", hydro->file->name, name,
             input ?: "no input");
        return NULL;
    }
    return listed_add_case(hydro->package, group, name, input, output, error);
}

static bool add_cases(Hydro *hydro, Group *group, const json_t *subtask, double points, GError **error)
{
    Manifest *manifest = hydro->package->manifest;
    const json_t *cases = json_member(subtask, "cases");
    if (json_array_size(cases) == 0)
        return fail(error, ERROR_INVALID, "%s: subtask %s has no cases. List them.", hydro->file->name, group->name);
    g_autofree double *scores = share_scores(hydro, cases, points, error);
    if (!scores)
        return false;
    guint first = manifest->cases->len;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        Case *item = add_case(hydro, group, subtask, i, error);
        if (!item)
            return false;
        bool is_summed = group->policy == POLICY_EACH;
        if (!is_summed && json_member(json_array_get(cases, i), "score") && scores[i] != points)
            return package_refuse(hydro->file->name, "a case's own score in a subtask whose type is not sum", error);
        fraction_snap(item->weight, scores[i]);
        if (validator_is_program(manifest->validator))
            item->full_score = is_summed ? scores[i] : points;
    }
    if (group->policy != POLICY_EACH)
        listed_share(manifest, first, points);
    return true;
}

static bool read_conditions(const Hydro *hydro, Group *group, const json_t *subtask, GHashTable *earlier,
                            GError **error)
{
    g_auto(GStrv) names = yaml_words(json_member(subtask, "if"));
    for (GStrv name = names; *name; name++) {
        if (!g_hash_table_contains(earlier, *name))
            return fail(error, ERROR_INVALID,
                        "%s: subtask %s has \"if: %.80s\", which is not the id of one before it. Mend that.",
                        hydro->file->name, group->name, *name);
        listed_add_word(&group->after, *name);
        group->after_in_full = true;
    }
    if (!g_hash_table_add(earlier, group->name))
        return fail(error, ERROR_INVALID, "%s: two subtasks have the id %s. Change one.", hydro->file->name,
                    group->name);
    return true;
}

static Group *begin_subtask(const Hydro *hydro, json_t *subtask, GError **error)
{
    static const char *const KEYS[] = {"score", "type", "cases", "time", "memory", "id", "if", NULL};
    Manifest *manifest = hydro->package->manifest;
    if (!package_check_keys(hydro->package, hydro->file->name, subtask, KEYS, error))
        return NULL;
    g_autofree char *position = g_strdup_printf("%u", manifest->groups->len + 1);
    const char *id = listed_text(subtask, "id") ?: position, *type = listed_text(subtask, "type") ?: "min";
    if (!g_regex_match_simple("^[0-9]{1,9}\\z", id, 0, 0) ||
        !g_strv_contains((const char *[]){"min", "max", "sum", NULL}, type)) {
        fail(error, ERROR_INVALID, "%s: a subtask's id must be a number, and its type min, max or sum.",
             hydro->file->name);
        return NULL;
    }
    if (g_str_equal(type, "max")) {
        package_refuse(hydro->file->name, "a subtask of the type max", error);
        return NULL;
    }
    Group *group = manifest_add_group(manifest, id);
    group->policy = g_str_equal(type, "sum") ? POLICY_EACH : POLICY_MIN;
    group->keep_going = group->policy != POLICY_MIN;
    return group;
}

static json_t *find_subtask(json_t *subtasks, guint64 number)
{
    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    for (size_t i = json_array_size(subtasks); i-- > 0;)
        if (g_strcmp0(listed_text(json_array_get(subtasks, i), "id"), id) == 0)
            return json_array_get(subtasks, i);
    json_array_append_new(subtasks, json_pack("{ss}", "id", id));
    return json_array_get(subtasks, json_array_size(subtasks) - 1);
}

/* NAME2-3.in is in subtask 2, of the type min. NAME3.in is in subtask 1, which is a sum. */
static bool fill_by_names(const Hydro *hydro, json_t *subtasks, GError **error)
{
    size_t stated = json_array_size(subtasks);
    g_autoptr(GPtrArray) files = listed_numbered(hydro->package, hydro->folder, "(?:(\\d+)[-_])?(\\d+)$", error);
    for (guint i = 0; files && i < files->len; i++) {
        const NumberedPair *pair = files->pdata[i];
        size_t before = json_array_size(subtasks);
        json_t *subtask = find_subtask(subtasks, pair->is_grouped ? pair->group : 1);
        if (json_array_size(subtasks) > MAX(before, stated))
            json_object_set_new(subtask, "type", json_string(pair->is_grouped ? "min" : "sum"));
        if (!json_is_array(json_object_get(subtask, "cases")))
            json_object_set_new(subtask, "cases", json_array());
        json_array_append_new(json_object_get(subtask, "cases"),
                              json_pack("{so so*}", "input", json_text(base_name(pair->input), -1), "output",
                                        pair->output ? json_text(base_name(pair->output), -1) : NULL));
    }
    return files != NULL;
}

static json_t *list_subtasks(const Hydro *hydro, GError **error)
{
    json_t *cases = json_member(hydro->file->root, "cases"), *stated = json_member(hydro->file->root, "subtasks");
    if ((cases && !json_is_array(cases)) || (stated && !json_is_array(stated)) ||
        (json_array_size(cases) && json_array_size(stated))) {
        fail(error, ERROR_INVALID, "%s: give either \"cases\" or \"subtasks\", as a list.", hydro->file->name);
        return NULL;
    }
    if (json_array_size(cases) > 0)
        return json_pack("[{ss sO}]", "type", "sum", "cases", cases);
    g_autoptr(json_t) subtasks = stated ? json_incref(stated) : json_array();
    for (size_t i = 0; i < json_array_size(subtasks); i++)
        if (json_array_size(json_member(json_array_get(subtasks, i), "cases")) > 0)
            return g_steal_pointer(&subtasks);
    return fill_by_names(hydro, subtasks, error) ? g_steal_pointer(&subtasks) : NULL;
}

static bool read_subtasks(Hydro *hydro, GError **error)
{
    g_autoptr(json_t) subtasks = list_subtasks(hydro, error);
    if (!subtasks)
        return false;
    if (json_array_size(subtasks) == 0)
        return package_refuse_no_cases(hydro->package, error);
    g_autofree double *scores = share_scores(hydro, subtasks, 100, error);
    if (!scores)
        return false;
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(subtasks); i++) {
        json_t *subtask = json_array_get(subtasks, i);
        Group *group = begin_subtask(hydro, subtask, error);
        if (!group || !read_conditions(hydro, group, subtask, earlier, error) ||
            !add_cases(hydro, group, subtask, scores[i], error))
            return false;
    }
    return true;
}

/* `key` gives a file's name, or {file: NAME, lang: ...}. */
static bool read_program(const Hydro *hydro, const char *key, ValidatorKind kind, GError **error)
{
    Package *package = hydro->package;
    const json_t *value = json_member(hydro->file->root, key);
    const char *path = json_string_value(value) ?: listed_text(value, "file") ?: "";
    if (!strchr(path, '.'))
        return fail(error, ERROR_INVALID,
                    "%s: %s is \"%.80s\", but gradefs has none built in. Name a source beside it.", hydro->file->name,
                    key, path);
    g_autofree char *source = listed_file(package, hydro->file, hydro->folder, path, error);
    g_autoptr(GBytes) content = source ? package_read_source(package, source, error) : NULL;
    if (!content)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(content, NULL) ?: "", g_bytes_get_size(content));
    if (g_regex_match_simple("\"\\s*(score|status)\\([0-9%]", text, G_REGEX_RAW, 0))
        return package_refuse(source, "score(N) and status(N) in a checker's message", error);
    package->manifest->flags = g_strsplit(TESTLIB_HYDRO_POINTS, " ", -1);
    return listed_validator(package, kind, source, NULL, error);
}

static bool read_checker(const Hydro *hydro, GError **error)
{
    const YamlFile *file = hydro->file;
    const char *type = listed_text(file->root, "type") ?: "default";
    const char *checker = listed_text(file->root, "checker_type") ?: "default";
    if (g_str_equal(type, "interactive"))
        return read_program(hydro, "interactor", VALIDATOR_TESTLIB_INTERACTIVE, error);
    g_autofree char *what = g_str_equal(type, "default") ? g_strdup_printf("the checker_type \"%.80s\"", checker)
                                                         : g_strdup_printf("the type \"%.80s\"", type);
    if (!g_str_equal(type, "default"))
        return package_refuse(file->name, what, error);
    if (g_str_equal(checker, "testlib"))
        return read_program(hydro, "checker", VALIDATOR_TESTLIB, error);
    if (g_str_equal(checker, "default"))
        listed_compare_lines(hydro->package->manifest, "skip_blank_lines space_change_sensitive");
    else if (g_str_equal(checker, "strict"))
        listed_compare_exactly(hydro->package->manifest);
    else
        return package_refuse(file->name, what, error);
    if (json_member(file->root, "checker"))
        package_warn(hydro->package, "%s: \"checker\" has no effect. To use it, add \"checker_type: testlib\".",
                     file->name);
    return true;
}

static bool read_streams(Manifest *manifest, const YamlFile *file, GError **error)
{
    const char *stem = listed_text(file->root, "filename");
    if (!stem || !*stem || validator_is_interactive(manifest->validator))
        return true;
    g_autofree char *input = g_strconcat(stem, ".in", NULL), *output = g_strconcat(stem, ".out", NULL);
    return listed_stream(file, input, &manifest->input_file, error) &&
           listed_stream(file, output, &manifest->output_file, error);
}

bool hydro_read(Package *package, GError **error)
{
    static const char *const UNSUPPORTED[] = {"score",      "user_extra_files", "time_limit_rate", "memory_limit_rate",
                                              "multi_pass", "manager",          "num_processes",   "subType",
                                              NULL};
    Manifest *manifest = listed_begin(package);
    manifest->stop = STOP_GROUP;
    g_autofree char *testdata = package_find(package, "", "testdata");
    g_autofree char *name = package_find(package, testdata ?: "", "config.yaml");
    g_auto(YamlFile) file = {0};
    if (!package_read_yaml(package, name, &file, error))
        return false;
    if (!name)
        file.name = g_strdup(testdata);
    if (!listed_refuse_keys(&file, file.root, UNSUPPORTED, error) ||
        !package_check_keys(package, file.name, file.root, HYDRO_KEYS, error))
        return false;
    if (json_member(file.root, "langs"))
        package_warn(package, "%s: \"langs\" is for Hydro's site, and gradefs accepts every language.", file.name);
    const json_t *validator = json_member(file.root, "validator");
    const char *path = json_string_value(validator) ?: listed_text(validator, "file");
    g_autofree char *source = listed_name(&file, testdata ?: "", path, NULL);
    if (source)
        input_validator_add(package, INPUT_TESTLIB, source, NULL);
    Hydro hydro = {package, &file, testdata ?: ""};
    return read_checker(&hydro, error) && read_streams(manifest, &file, error) && read_subtasks(&hydro, error);
}
