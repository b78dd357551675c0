/* A CMS task's cases, and its four score types. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/cms.h"
#include "grader/problem/input_validator.h"

#define MAX_LIST_FILE (4 * MIB)

typedef struct {
    Package *package;
    const YamlFile *task;
    YamlFile source; /* only its name: the list's file, or else task.yaml */
    CmsList *list;
    guint count;
    guint *uses;            /* by case: in how many groups it is so far */
    char *validator;        /* the usual one in gen/, or NULL */
    GHashTable *validators; /* the names of those that the package has so far */
} CmsCases;

static bool read_list(CmsCases *cms, GError **error)
{
    Package *package = cms->package;
    g_autofree char *folder = package_find(package, "", "gen");
    char *name = package_find(package, folder, "cases.gen") ?: package_find(package, folder, "GEN");
    cms->source.name = name ?: g_strdup(cms->task->name);
    if (!name)
        return true;
    g_autoptr(GBytes) bytes = package_read_text(package, name, MAX_LIST_FILE, error);
    if (!bytes)
        return false;
    g_autofree char *text = g_utf8_make_valid(g_bytes_get_data(bytes, NULL) ?: "", (gssize)g_bytes_get_size(bytes));
    return cms_list_parse(cms->list, name, text, error);
}

static bool count_cases(CmsCases *cms, bool overrides, GError **error)
{
    guint listed = cms->list->cases->len;
    double count = listed;
    if (!yaml_file_number(cms->task, cms->task->root, "n_input", &count, error))
        return false;
    if (count < 1)
        return package_refuse_no_cases(cms->package, error);
    if (count > (double)cms->package->settings->max_cases || count != floor(count))
        return fail(error, ERROR_TOO_BIG, "%s: there cannot be %g cases. Mend n_input, or raise max_cases.",
                    cms->task->name, count);
    if (listed > 0 && count != listed && !overrides)
        return fail(error, ERROR_INVALID, "%s: n_input is %g, but %s has %u cases. Mend one of them.", cms->task->name,
                    count, cms->source.name, listed);
    cms->count = (guint)count;
    return true;
}

/* A generator may be given the path of a file to read. */
static void give_named_files(Package *package, const CmsCases *cms, ProgramFiles *generator, GStrv arguments)
{
    for (; *arguments; arguments++) {
        g_autofree char *name = strchr(*arguments, '/') ? listed_name(&cms->source, "", *arguments, NULL) : NULL;
        if (!name || !listed_exists(package, name))
            continue;
        package_use(package, name);
        listed_add_word(&generator->data, name);
        /* In the working folder, what lay beside the generator is at the top. */
        size_t folder = base_name(generator->files[0]) - generator->files[0];
        g_free(*arguments);
        *arguments = g_strdup(strncmp(name, generator->files[0], folder) == 0 ? name + folder : name);
    }
}

static bool mentions_statement(const Package *package, GStrv names)
{
    for (; names && *names; names++) {
        g_autoptr(GBytes) text =
            package_language(package, *names) ? package_read_text(package, *names, MAX_LIST_FILE, NULL) : NULL;
        size_t size = text ? g_bytes_get_size(text) : 0;
        if (size > 0 && memmem(g_bytes_get_data(text, NULL), size, "testo", strlen("testo")))
            return true;
    }
    return false;
}

/* Many Italian generators cut the examples out of the statement. */
static bool give_statement(Package *package, ProgramFiles *generator, GError **error)
{
    if (!mentions_statement(package, generator->files) && !mentions_statement(package, generator->data))
        return true;
    g_auto(GStrv) names = package_list(package, "testo", error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++)
        if ((g_str_has_suffix(*name, ".tex") || g_str_has_suffix(*name, ".txt")) && listed_exists(package, *name))
            listed_add_word(&generator->data, *name);
    return true;
}

static char *find_generator(const CmsCases *cms, const CmsCase *listed, const char *input, GError **error)
{
    static const char *const STEMS[] = {"generator", "generatore", NULL};
    if (listed->generator)
        return listed_file(cms->package, &cms->source, "", listed->generator, error);
    char *name = cms_find_program(cms->package, "gen", STEMS);
    if (!name)
        fail(error, ERROR_INVALID, "%s is missing, and there is no gen/generator.EXT to make it. Add either.", input);
    return name;
}

static bool is_link_to_echo(const Package *package, const char *name)
{
    g_autofree char *path = package_path(package, name);
    g_autofree char *target = g_file_read_link(path, NULL);
    return target && g_strv_contains((const char *[]){"/bin/echo", "/usr/bin/echo", NULL}, target);
}

/* The input is what echo would print, so nothing need be run. */
static bool read_echoed(const CmsCases *cms, GStrv arguments, Case *item, GError **error)
{
    if (g_regex_match_simple("^(-[neE]+|--help|--version)\\z", arguments[0] ?: "", G_REGEX_RAW, 0))
        return package_refuse(cms->source.name, "options for a generator that is echo", error);
    g_autofree char *line = g_strjoinv(" ", arguments);
    item->recipe.text = g_strconcat(line, "\n", NULL);
    return true;
}

/* For a case that input/ lacks. */
static bool read_origin(const CmsCases *cms, guint number, const char *input, Case *item, GError **error)
{
    if (number >= cms->list->cases->len)
        return fail(error, ERROR_INVALID, "%s needs %s, which the package does not have. Add it.", cms->task->name,
                    input);
    const CmsCase *listed = &g_array_index(cms->list->cases, CmsCase, number);
    if (listed->copy) {
        item->input = listed_file(cms->package, &cms->source, "", listed->copy, error);
        return item->input != NULL;
    }
    g_autofree char *source = find_generator(cms, listed, input, error);
    if (!source)
        return false;
    if (is_link_to_echo(cms->package, source))
        return read_echoed(cms, listed->arguments, item, error);
    const GPtrArray *generators = cms->package->manifest->generators;
    guint known = generators->len;
    ProgramFiles *generator = listed_generator(cms->package, source, NULL, error);
    if (!generator)
        return false;
    if (generators->len > known && !give_statement(cms->package, generator, error))
        return false;
    item->recipe = (Recipe){generator, g_strdupv(listed->arguments)};
    give_named_files(cms->package, cms, generator, item->recipe.arguments);
    return true;
}

static char *find_case_file(const Package *package, const char *word, guint number)
{
    g_autofree char *folder = package_find(package, "", word);
    return g_strdup_printf("%s/%s%u.txt", folder ?: word, word, number);
}

/* Each case has one validator, which is told its subtask. */
static void note_validator(const CmsCases *cms, guint number, Case *item)
{
    static const CmsCase UNLISTED = {0};
    const GArray *cases = cms->list->cases;
    const CmsCase *listed = number < cases->len ? &g_array_index(cases, CmsCase, number) : &UNLISTED;
    g_autofree char *name = listed_name(&cms->source, "", listed->validator ?: cms->validator, NULL);
    item->input_arguments = json_object();
    if (!name)
        return;
    g_autofree char *subtask = g_strdup_printf("%u", listed->subtask);
    json_object_set_new(item->input_arguments, name, json_string(subtask));
    if (!g_hash_table_add(cms->validators, g_strdup(name)))
        return;
    InputValidator *validator = input_validator_add(cms->package, INPUT_CMS, name, NULL);
    if (listed->validator_has_arguments)
        validator->obstacle = g_strdup("gradefs does not support a VAL with arguments of its own.");
}

/* A case that is in several groups is run for each, as 003, 003-2 and so on. */
static Case *add_case(CmsCases *cms, Group *group, guint number, GError **error)
{
    Package *package = cms->package;
    guint uses = ++cms->uses[number];
    if (uses > 1 && listed_is_true(cms->task->root, "output_only")) {
        package_refuse(cms->task->name, "groups that share cases in an output-only task", error);
        return NULL;
    }
    g_autofree char *name = uses > 1 ? g_strdup_printf("%03u-%u", number, uses) : g_strdup_printf("%03u", number);
    g_autofree char *input = find_case_file(package, "input", number);
    g_autofree char *output = find_case_file(package, "output", number);
    bool has_input = listed_exists(package, input), has_output = listed_exists(package, output);
    if (!has_output && !package->reference && package->manifest->validator != VALIDATOR_CMS_MANAGER) {
        fail(error, ERROR_INVALID, "%s is missing, and there is no sol/solution.EXT to make it. Add either.", output);
        return NULL;
    }
    Case *item = listed_add_case(package, group, name, has_input ? input : NULL, has_output ? output : NULL, error);
    if (!item)
        return NULL;
    note_validator(cms, number, item);
    if (has_input)
        return item;
    return read_origin(cms, number, input, item, error) ? item : NULL;
}

static bool add_range(CmsCases *cms, Group *group, guint first, double count, GError **error)
{
    if (count > cms->count - first || count != floor(count))
        return fail(error, ERROR_INVALID, "%s: the groups do not fit the %u cases. Mend their counts.", cms->task->name,
                    cms->count);
    for (guint i = 0; i < (guint)count; i++)
        if (!add_case(cms, group, first + i, error))
            return false;
    return true;
}

static Group *begin_group(const CmsCases *cms, GroupPolicy policy)
{
    Manifest *manifest = cms->package->manifest;
    g_autofree char *name = g_strdup_printf("%u", manifest->groups->len + 1);
    Group *group = manifest_add_group(manifest, name);
    group->policy = policy;
    manifest->stop = STOP_GROUP;
    return group;
}

static bool end_group(const CmsCases *cms, guint first, double points, GError **error)
{
    Manifest *manifest = cms->package->manifest;
    if (manifest->cases->len == first)
        return fail(error, ERROR_INVALID, "subtask %u has no cases. Give it some, or remove it.",
                    manifest->groups->len);
    listed_share(manifest, first, points);
    return true;
}

static bool add_sum(CmsCases *cms, double total, GError **error)
{
    Group *group = manifest_add_group(cms->package->manifest, "all");
    return add_range(cms, group, 0, cms->count, error) && end_group(cms, 0, total, error);
}

static bool add_subtasks(CmsCases *cms, GError **error)
{
    double total = 0;
    for (guint i = 0; i < cms->list->subtasks->len; i++) {
        const CmsSubtask *subtask = &g_array_index(cms->list->subtasks, CmsSubtask, i);
        guint first = cms->package->manifest->cases->len;
        if (!add_range(cms, begin_group(cms, POLICY_MIN), first, subtask->count, error) ||
            !end_group(cms, first, subtask->points, error))
            return false;
        total += subtask->points;
    }
    if (fabs(total - 100) > SCORE_GAP)
        package_warn(cms->package, "%s: the subtasks' points add up to %g, not 100. Check them.", cms->source.name,
                     total);
    return true;
}

static bool add_matching(CmsCases *cms, Group *group, const char *pattern, GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_ANCHORED, 0, NULL);
    if (!regex)
        return fail(error, ERROR_INVALID,
                    "%s: \"%.80s\" is neither a count of cases nor a regular expression. Mend it.", cms->task->name,
                    pattern);
    for (guint i = 0; i < cms->count; i++) {
        g_autofree char *name = g_strdup_printf("%03u", i);
        if (g_regex_match(regex, name, 0, NULL) && !add_case(cms, group, i, error))
            return false;
    }
    return true;
}

/* Quoted or not, "003" is a name: no count is written so. */
static bool is_count(const char *text)
{
    return g_regex_match_simple("^(0|[1-9][0-9]{0,8})\\z", text, 0, 0);
}

static bool set_threshold(const CmsCases *cms, guint first, const json_t *parameters, GError **error)
{
    Manifest *manifest = cms->package->manifest;
    double threshold = 0;
    if (!yaml_file_number(cms->task, parameters, "threshold", &threshold, error))
        return false;
    bool has_program = validator_is_program(manifest->validator);
    if (threshold <= 0 || (threshold < 1 && !has_program))
        return fail(error, ERROR_INVALID, "%s: no output can meet the threshold of group %u. Raise it.",
                    cms->task->name, manifest->groups->len);
    for (guint i = first; has_program && i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        item->flags = g_strdupv((char *[]){CMS_THRESHOLD, (char *)listed_text(parameters, "threshold"), NULL});
    }
    return true;
}

/* `list` is [points, cases] or [points, cases, threshold]. */
static bool add_stated_group(CmsCases *cms, const char *type, const json_t *list, bool by_count, GError **error)
{
    bool has_threshold = g_str_equal(type, "GroupThreshold");
    const char *cases = json_string_value(json_array_get(list, 1));
    if (json_array_size(list) < 2U + has_threshold || !cases || !json_is_string(json_array_get(list, 0)))
        return fail(error, ERROR_INVALID, "%s: each of the score_type_parameters of %s must be [points, cases%s].",
                    cms->task->name, type, has_threshold ? ", threshold" : "");
    g_autoptr(json_t) named =
        json_pack("{sO sO?}", "points", json_array_get(list, 0), "threshold", json_array_get(list, 2));
    double points = 0;
    if (!yaml_file_number(cms->task, named, "points", &points, error))
        return false;
    guint first = cms->package->manifest->cases->len;
    Group *group = begin_group(cms, g_str_equal(type, "GroupMul") ? POLICY_PRODUCT : POLICY_MIN);
    if (by_count && !add_range(cms, group, first, g_ascii_strtod(cases, NULL), error))
        return false;
    if (!by_count && !add_matching(cms, group, cases, error))
        return false;
    if (!end_group(cms, first, points, error))
        return false;
    return !has_threshold || set_threshold(cms, first, named, error);
}

/* They count for nothing, so they are not run. */
static void warn_of_ungrouped(const CmsCases *cms)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < cms->count; i++) {
        if (cms->uses[i] > 0)
            continue;
        g_autofree char *input = find_case_file(cms->package, "input", i);
        g_autofree char *output = find_case_file(cms->package, "output", i);
        package_use(cms->package, input);
        package_use(cms->package, output);
        g_ptr_array_add(names, g_strdup_printf("%03u", i));
    }
    g_autofree char *list = package_name_some(names);
    if (names->len > 0)
        package_warn(cms->package, "%s: no group has the case %s, which is not judged.", cms->task->name, list);
}

static bool add_stated(CmsCases *cms, const char *type, GError **error)
{
    static const char *const GROUP_TYPES[] = {"GroupMin", "GroupMul", "GroupThreshold", NULL};
    const YamlFile *task = cms->task;
    if (g_str_equal(type, "Sum")) {
        double each = 0;
        return yaml_file_number(task, task->root, "score_type_parameters", &each, error) &&
               add_sum(cms, each * cms->count, error);
    }
    if (!g_strv_contains(GROUP_TYPES, type))
        return package_refuse(task->name, "a score_type other than Sum, GroupMin, GroupMul and GroupThreshold", error);
    const json_t *groups = json_member(task->root, "score_type_parameters");
    if (json_array_size(groups) == 0)
        return fail(error, ERROR_INVALID, "%s: score_type_parameters must be a list such as [[40, 5], [60, 10]].",
                    task->name);
    bool by_count = true;
    for (size_t i = 0; i < json_array_size(groups); i++)
        by_count &= is_count(json_string_value(json_array_get(json_array_get(groups, i), 1)) ?: "");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!add_stated_group(cms, type, json_array_get(groups, i), by_count, error))
            return false;
    warn_of_ungrouped(cms);
    return true;
}

static bool add_cases(CmsCases *cms, GError **error)
{
    const YamlFile *task = cms->task;
    const char *type = listed_text(task->root, "score_type");
    bool has_parameters = json_member(task->root, "score_type_parameters") != NULL;
    bool overrides = type && has_parameters && json_member(task->root, "n_input");
    if (!overrides && (type || has_parameters))
        package_warn(cms->package,
                     "%s: score_type and score_type_parameters count only together and with n_input, as in CMS. Give "
                     "all three, or none.",
                     task->name);
    if (!read_list(cms, error) || !count_cases(cms, overrides, error))
        return false;
    cms->uses = g_new0(guint, cms->count);
    if (overrides)
        return add_stated(cms, type, error);
    if (cms->list->subtasks->len > 0)
        return add_subtasks(cms, error);
    double total = 100;
    return yaml_file_number(task, task->root, "total_value", &total, error) && add_sum(cms, total, error);
}

bool cms_read_cases(Package *package, const YamlFile *task, GError **error)
{
    g_auto(CmsList) list = cms_list_new();
    g_autofree char *validator = cms_find_program(package, "gen", (const char *[]){"validator", "valida", NULL});
    g_autoptr(GHashTable) validators = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CmsCases cms = {.package = package, .task = task, .list = &list, .validator = validator, .validators = validators};
    bool added = add_cases(&cms, error);
    g_free(cms.source.name);
    g_free(cms.uses);
    return added;
}
