/* An exercise's unit tests: which harnesses it has, and their files. runner/prepare/ finds the tests themselves. */
#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/suite.h"

#define DEEPEST 8 /* enough for src/test/java/ and a package; it also ends a loop of links */
#define DEFINES_A_TEST "^[ \\t]*(def test|@(Parameterized)?Test\\b)"

/* The case that stands for a suite's tests until they are known. */
static bool add_suite(Package *package, SuiteKind kind, const char *folder, GError **error)
{
    g_autofree char *name = g_strdup_printf("(%s)", suite_kind_name(kind));
    Case *item = exercise_add_case(package, g_str_equal(folder, "hidden") ? "hidden" : "visible", name, error);
    if (!item)
        return false;
    item->setup.suite = suite_text(&(Suite){kind, folder});
    return true;
}

static bool take_entry(Package *package, const char *name, const char *to, GError **error)
{
    g_autofree char *target = g_build_filename(to, base_name(name), NULL);
    if (!package_is_folder(package, name)) {
        manifest_add_file(package->manifest, target, name);
        return true;
    }
    g_auto(GStrv) names = exercise_take_folder(package, name, target, error);
    return names != NULL;
}

/* The files of `folder` and below it that belong to no input/output case. */
static void list_files(const Package *package, const char *folder, int depth, GPtrArray *files)
{
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++) {
        if (exercise_is_case_piece(*name))
            continue;
        if (!package_is_folder(package, *name))
            g_ptr_array_add(files, g_strdup(*name));
        else if (depth > 0)
            list_files(package, *name, depth - 1, files);
    }
}

/* A file that is not named as a test's is taken for a helper. That may be meant, as for a class that others extend. */
static void warn_of_unnamed_tests(const Package *package, const char *top, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i], *inner = name + strlen(top) + 1;
        bool is_python = g_str_has_suffix(name, ".py") && !g_str_equal(base_name(name), "conftest.py");
        if (!is_python && !g_str_has_suffix(name, ".java"))
            continue;
        if (suite_is_test_file(SUITE_PYTEST, inner) || suite_is_test_file(SUITE_JUNIT, inner))
            continue;
        g_autoptr(GBytes) content = package_read_text(package, name, MIB, NULL);
        g_autofree char *text = content ? g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content)) : NULL;
        if (text && g_regex_match_simple(DEFINES_A_TEST, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            package_warn(package, "%s has tests, but is not named as a file of tests is. To run them, call it %s.",
                         name, is_python ? "test_NAME.py" : "NAMETest.java");
    }
}

/* Whatever belongs to no input/output case is the tests' own: their helpers and their data. */
static bool take_suite_files(Package *package, const char *folder, const char *visibility, GError **error)
{
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    g_autofree char *to = g_build_filename(EXERCISE_SUITES, visibility, NULL);
    for (GStrv name = names; *name; name++) {
        if (exercise_is_case_piece(*name) || g_str_equal(base_name(*name), "__pycache__"))
            continue;
        if (!take_entry(package, *name, to, error))
            return false;
        if (g_str_equal(visibility, "visible") && !take_entry(package, *name, EXERCISE_HANDOUT "/visible", error))
            return false;
    }
    return true;
}

bool exercise_read_suites(Package *package, const char *folder, const char *visibility, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    list_files(package, folder, DEEPEST, files);
    bool found[SUITE_KINDS] = {false};
    for (guint i = 0; i < files->len; i++)
        for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++)
            found[kind] |= suite_is_test_file(kind, (char *)files->pdata[i] + strlen(folder) + 1);
    if (!found[SUITE_SCRIPT] && (found[SUITE_PYTEST] || found[SUITE_JUNIT]))
        warn_of_unnamed_tests(package, folder, files);
    bool has_any = false;
    for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++) {
        /* A script runs the test files beside it in its own way. */
        if (!found[kind] || (found[SUITE_SCRIPT] && kind != SUITE_SCRIPT))
            continue;
        if (!add_suite(package, kind, visibility, error))
            return false;
        has_any = true;
    }
    return !has_any || take_suite_files(package, folder, visibility, error);
}

bool exercise_read_driver(Package *package, GError **error)
{
    if (package->manifest->cases->len > 0 || !package->reference)
        return true;
    g_autofree char *folder = package_find(package, "", "provided");
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++)
        if (g_regex_match_simple("\\.(c|cc|cpp|cxx)$", *name, 0, 0))
            return add_suite(package, SUITE_DRIVER, "visible", error);
    return true;
}

bool exercise_read_autograder(Package *package, GError **error)
{
    static const char *const NOT_ITS_OWN[] = {"solutions", "submissions", "__pycache__", NULL};
    g_auto(GStrv) names = package_list(package, "", error);
    if (!names)
        return false;
    for (GStrv name = names; *name; name++) {
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (g_strv_contains(NOT_ITS_OWN, lower))
            continue;
        if (g_str_equal(lower, "setup.sh"))
            package_warn(package,
                         "%s is not run. Install what it installs on each machine that grades; see \"Gradescope\" in "
                         "the manual's unit-tests.md.",
                         *name);
        if (!take_entry(package, *name, EXERCISE_SUITES "/autograder", error))
            return false;
    }
    return add_suite(package, SUITE_GRADESCOPE, "autograder", error);
}
