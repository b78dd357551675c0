/* The table of package formats. */
#include "grader/problem/formats/formats.h"

/* Whether `folder` has this entry, in any letter case. */
static bool has(const Package *package, const char *folder, const char *base)
{
    g_autofree char *name = package_find(package, folder, base);
    return name != NULL;
}

static bool has_inside(const Package *package, const char *top_folder, const char *base)
{
    g_autofree char *folder = package_find(package, "", top_folder);
    return has(package, folder, base);
}

static bool has_folder(const Package *package, const char *base)
{
    g_autofree char *name = package_find(package, "", base);
    return name && package_is_folder(package, name);
}

static bool detect_icpc(const Package *package)
{
    if (has_inside(package, "data", "secret") || has_inside(package, "data", "sample"))
        return true;
    /* omegaUp's authors may keep a problem.yaml for another tool, and Hydro has one of its own. */
    return has(package, "", "problem.yaml") && !has(package, "", "cases") && !has(package, "", "testdata");
}

static bool detect_omegaup(const Package *package)
{
    return has(package, "", "cases");
}

static bool detect_plain(const Package *package)
{
    g_auto(GStrv) names = package_list(package, "", NULL);
    for (GStrv name = names; name && *name; name++) {
        const char *dot = strrchr(*name, '.');
        if (dot && g_ascii_strcasecmp(dot, ".in") == 0)
            return true;
    }
    return false;
}

static bool detect_exercise(const Package *package)
{
    if (has(package, "", "exercise.yaml") || has(package, "", "exercise.yml"))
        return true;
    /* A package of another format keeps its meaning if it happens to have a folder of one of these names. */
    if (detect_icpc(package) || detect_omegaup(package) || detect_plain(package))
        return false;
    return has_folder(package, "visible") || has_folder(package, "hidden") || has(package, "", "run_autograder");
}

static bool detect_polygon(const Package *package)
{
    return has(package, "", "problem.xml");
}

static bool detect_cms(const Package *package)
{
    return has(package, "", "task.yaml") || has_inside(package, "gen", "GEN");
}

static bool detect_dmoj(const Package *package)
{
    return has(package, "", "init.yml");
}

static bool detect_hydro(const Package *package)
{
    return has(package, "", "testdata") && has(package, "", "problem.yaml");
}

static bool detect_uoj(const Package *package)
{
    return has(package, "", "problem.conf");
}

static bool detect_sinol(const Package *package)
{
    return has(package, "", "prog") && has(package, "", "in");
}

static const char *const ICPC_HARMLESS[] = {
    /* For readers and for authors' tools. */
    "problem_statement", "statement", "solution", "attachments", "submissions", "submissions.json", "generators",
    "input_validators", "input_format_validators", "answer_validators", "input_visualizer", "output_visualizer",
    "visualizers",
    /* Data that tests the validators. */
    "data/invalid_*", "data/valid_output*", "data/bad", "data/fuzz", "data/testing_tool_test",
    /* What describes or illustrates a case. */
    "data/*.desc", "data/*.hint", "data/*.interaction", "data/*.statement", "data/*.download", "data/sample/*.out",
    NULL};

static const char *const OMEGAUP_HARMLESS[] = {"statements",      "solutions",       "submissions",
                                               "examples",        "*.distrib.*",     "tests/tests.json",
                                               "tests/invalid-*", "tests/*validat*", NULL};

/* Here examples/ is not among them: nothing tells its author that those cases are only for show. */
static const char *const PLAIN_HARMLESS[] = {"statements",      "solutions",       "submissions", "tests/tests.json",
                                             "tests/invalid-*", "tests/*validat*", NULL};

static const char *const EXERCISE_HARMLESS[] = {"solutions", "submissions", "tests/tests.json", NULL};

/* The first row that detects a folder is its format. */
static const PackageFormat FORMATS[] = {
    {
        .name = "an exercise",
        .detect = detect_exercise,
        .read = exercise_read,
        .harmless = EXERCISE_HARMLESS,
        .reads_out_files = true,
        .among_cases = "^(?!\\.\\./|(ex|s)amples?/)",
        .among_tests = "^(visible|hidden)/|^(?!\\.\\./)(.*/)?(test_[^/]*\\.py|[^/]*_test\\.py|[^/]*Tests?\\.java)$",
        .cases_are = "NAME.in with NAME.out, or a unit test, directly in visible/ or hidden/",
        .settings_file = "exercise.yaml",
    },
    {
        .name = "ICPC",
        .detect = detect_icpc,
        .read = icpc_read,
        .harmless = ICPC_HARMLESS,
        .among_cases = "^data/(sample/|secret/|[^/]*$)",
        .cases_are = "NAME.in with NAME.ans, below data/sample/ or data/secret/",
        .settings_file = "problem.yaml",
    },
    {
        .name = "omegaUp",
        .detect = detect_omegaup,
        .read = omegaup_read,
        .harmless = OMEGAUP_HARMLESS,
        .reads_out_files = true,
        .among_cases = "^cases/",
        .cases_are = "NAME.in with NAME.out, directly in cases/",
        .settings_file = "settings.json",
    },
    {
        .name = "plain",
        .detect = detect_plain,
        .read = plain_read,
        .harmless = PLAIN_HARMLESS,
        .reads_out_files = true,
        .among_cases = "^(?!\\.\\./|(ex|s)amples?/)",
        .cases_are = "NAME.in with NAME.out, all in one folder",
        .settings_file = "settings.json",
    },
    {.name = "Polygon", .detect = detect_polygon},
    {.name = "CMS", .detect = detect_cms},
    {.name = "DMOJ", .detect = detect_dmoj},
    {.name = "Hydro", .detect = detect_hydro},
    {.name = "UOJ", .detect = detect_uoj},
    {.name = "SIO2", .detect = detect_sinol},
};

const PackageFormat *format_detect(const Package *package)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (FORMATS[i].detect(package))
            return &FORMATS[i];
    return NULL;
}
