/* Reading an exercise: its folders, its statement and its solution. */
#include "grader/problem/formats/exercise.h"

#include "grader/base/error.h"
#include "grader/problem/suite.h"

static bool take_top_folder(Package *package, const char *base, const char *to, GError **error)
{
    g_autofree char *folder = package_find(package, "", base);
    g_auto(GStrv) names = exercise_take_folder(package, folder, to, error);
    return names != NULL;
}

/* statement.md, statement.pdf, statement.es.md and the like; and a folder statement/, for one with pictures. */
static bool take_statement(Package *package, GError **error)
{
    g_auto(GStrv) names = package_list(package, "", error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        g_autofree char *target = g_build_filename(EXERCISE_HANDOUT, lower, NULL);
        if (package_is_folder(package, *name)) {
            if (g_str_equal(lower, "statement") && !take_top_folder(package, *name, target, error))
                return false;
        } else if (g_str_has_prefix(lower, "statement.") && g_utf8_validate(lower, -1, NULL)) {
            manifest_add_file(package->manifest, target, *name);
        }
    }
    return true;
}

/* solutions/solution.EXT, in any language, and the folder solutions/solution/. */
static void find_solutions(Package *package)
{
    package->references = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = package_find(package, "", "solutions");
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++) {
        const char *base = base_name(*name);
        if (g_ascii_strncasecmp(base, "solution", strlen("solution")) != 0)
            continue;
        const char *rest = base + strlen("solution");
        bool is_project = !*rest && package_is_folder(package, *name);
        bool is_source = rest == strrchr(base, '.') && package_language(package, *name);
        if (is_project || is_source)
            g_ptr_array_add(package->references, g_strdup(*name));
    }
    if (package->references->len > 0)
        package->reference = package->references->pdata[0];
}

static bool read_tests(Package *package, const char *visibility, GError **error)
{
    g_autofree char *folder = package_find(package, "", visibility);
    if (!folder)
        return true;
    if (!package_is_folder(package, folder))
        return fail(error, ERROR_INVALID, "%s must be a folder. Make one of that name, and put the cases in it.",
                    folder);
    return exercise_read_cases(package, folder, visibility, error) &&
           exercise_read_suites(package, folder, visibility, error);
}

static bool read_all_tests(Package *package, GError **error)
{
    g_autofree char *autograder = package_find(package, "", SUITE_AUTOGRADER_FILE);
    if (autograder)
        return exercise_read_autograder(package, error);
    if (!read_tests(package, "visible", error) || !read_tests(package, "hidden", error))
        return false;
    return exercise_read_driver(package, error);
}

bool exercise_read(Package *package, GError **error)
{
    package->normalisation = NORMALISE_LINE_ENDS;
    if (!exercise_read_settings(package, error))
        return false;
    find_solutions(package);
    package->checks_reference = true;
    if (!read_all_tests(package, error))
        return false;
    if (!take_top_folder(package, "provided", EXERCISE_PROVIDED, error))
        return false;
    if (!take_top_folder(package, "starter", EXERCISE_HANDOUT "/starter", error))
        return false;
    return take_statement(package, error);
}
