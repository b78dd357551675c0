/* An exercise's unit tests: which harnesses it has, and their files. runner/prepare/ finds the tests themselves. */
#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/suite.h"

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

/* Marks the kinds whose test files are among the entries of `folder`, or below them. `top` is the suite's folder. */
static void find_kinds(const Package *package, const char *top, const char *folder, int depth, bool found[SUITE_KINDS])
{
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++) {
        if (exercise_is_case_piece(*name))
            continue;
        if (package_is_folder(package, *name)) {
            if (depth > 0)
                find_kinds(package, top, *name, depth - 1, found);
            continue;
        }
        for (SuiteKind kind = 0; kind < SUITE_KINDS; kind++)
            found[kind] |= suite_is_test_file(kind, *name + strlen(top) + 1);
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
    enum {
        DEEPEST = 8
    }; /* enough for src/test/java/ and a package; it also ends a loop of links */
    bool found[SUITE_KINDS] = {false};
    find_kinds(package, folder, folder, DEEPEST, found);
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
