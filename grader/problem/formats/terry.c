/* Reading a task for Terry: task.yaml, and the generator, checker and validator in managers/. */
#include "grader/base/error.h"
#include "grader/problem/formats/cms.h"
#include "grader/problem/input_validator.h"

/* Terry draws a new seed for each attempt. Here every run gets the inputs of the seeds from 1 to this. */
#define SEEDS 3

/* What a generator gets after its seed, and a validator alone. */
#define SUBTASK "0"

static char *find_manager(const Package *package, const char *stem)
{
    return cms_find_program(package, "managers", (const char *[]){stem, NULL});
}

static char *require_manager(const Package *package, const char *stem, GError **error)
{
    char *name = find_manager(package, stem);
    if (!name)
        fail(error, ERROR_INVALID, "a task for Terry needs managers/%s.EXT. Add its source.", stem);
    return name;
}

static bool read_checker(Package *package, GError **error)
{
    /* The checker starts it as a binary that lies beside its own. */
    g_autofree char *helper = find_manager(package, "solution");
    if (helper)
        return package_refuse(helper, "a solution for Terry's checker to run", error);
    g_autofree char *checker = require_manager(package, "checker", error);
    if (!checker)
        return false;
    return listed_validator(package, VALIDATOR_TERRY, checker, NULL, error);
}

static bool read_cases(Package *package, const YamlFile *task, GError **error)
{
    double points = 0;
    if (!yaml_file_number(task, task->root, "max_score", &points, error))
        return false;
    if (points <= 0)
        return fail(error, ERROR_INVALID, "%s: a task for Terry needs a max_score above 0. State one.", task->name);
    g_autofree char *source = require_manager(package, "generator", error);
    if (!source)
        return false;
    const ProgramFiles *generator = listed_generator(package, source, NULL, error);
    if (!generator)
        return false;

    Group *group = manifest_add_group(package->manifest, "all");
    for (int seed = 1; seed <= SEEDS; seed++) {
        g_autofree char *name = g_strdup_printf("%d", seed);
        Case *item = listed_add_case(package, group, name, NULL, NULL, error);
        if (!item)
            return false;
        item->recipe = (Recipe){generator, g_strdupv((char *[]){name, SUBTASK, NULL})};
        item->input_arguments = json_string(SUBTASK);
    }
    listed_share(package->manifest, 0, points);
    return true;
}

/* None is the reference, as the checker needs no answers. */
static bool read_solutions(Package *package, GError **error)
{
    package->solutions = g_ptr_array_new_with_free_func((GDestroyNotify)solution_free);
    g_autofree char *folder = package_find(package, "", "solutions");
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        const char *language = package_language(package, *name);
        if (!language || g_str_equal(language, "cat") || !listed_exists(package, *name))
            continue;
        Solution *solution = solution_new(base_name(*name), *name, language);
        g_ptr_array_add(package->solutions, solution);
        if (g_str_has_prefix(solution->name, "solution.")) {
            solution_expect(solution, "AC", VERDICT_BIT(VERDICT_AC));
            continue;
        }
        solution_expect(solution, "", ANY_VERDICT);
        solution_obstruct(solution,
                          "Only solutions/solution.EXT is known to be right, and nothing is expected of others.");
    }
    return true;
}

bool terry_read(Package *package, GError **error)
{
    static const char *const KEYS[] = {"name", "description", "max_score", "time_limit", "memory_limit", NULL};
    listed_begin(package);
    g_autofree char *name = package_find(package, "", "task.yaml");
    g_auto(YamlFile) task = {0};
    if (!package_read_yaml(package, name, &task, error))
        return false;
    if (!package_check_keys(package, name, task.root, KEYS, error))
        return false;
    if (!read_checker(package, error))
        return false;
    if (!read_cases(package, &task, error))
        return false;
    if (!cms_read_limits(package, &task, error))
        return false;
    g_autofree char *validator = find_manager(package, "validator");
    if (validator)
        input_validator_add(package, INPUT_TESTLIB, validator, NULL);
    return read_solutions(package, error);
}
