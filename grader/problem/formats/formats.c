/* The table of package formats. */
#include "grader/problem/formats/formats.h"

#include "grader/problem/formats/hydro.h"
#include "grader/problem/formats/spellings.h"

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

static bool detect_terry(const Package *package)
{
    return has(package, "", "task.yaml") && has(package, "", "managers");
}

static bool detect_cms(const Package *package)
{
    return has(package, "", "task.yaml") || has_inside(package, "gen", "GEN");
}

/* Beside a plain folder's own settings.json, another judge's settings are what it was converted from. */
static bool is_converted(const Package *package)
{
    return has(package, "", "settings.json") && detect_plain(package);
}

static bool detect_dmoj(const Package *package)
{
    return has(package, "", "init.yml") && !is_converted(package);
}

/* Several judges have a config.yaml. It is Hydro's if every key is. */
static bool has_hydro_config(const Package *package)
{
    g_autofree char *name = package_find(package, "", "config.yaml");
    g_autofree char *path = name ? package_path(package, name) : NULL;
    bool is_file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GBytes) text = is_file ? file_read(path, MAX_YAML_FILE, NULL) : NULL;
    g_autoptr(json_t) root = text ? yaml_parse_mapping(text, name, NULL) : NULL;
    size_t known = 0;
    for (const char *const *key = HYDRO_KEYS; *key; key++)
        known += json_member(root, *key) || json_object_get(root, *key);
    return known > 0 && known == json_object_size(root);
}

static bool detect_hydro(const Package *package)
{
    if (is_converted(package))
        return false;
    if (has(package, "", "testdata"))
        return has(package, "", "problem.yaml") && !detect_plain(package);
    return has_hydro_config(package);
}

static bool wraps_a_package(const Package *package)
{
    g_autofree char *name = package_wrapped_folder(package);
    if (!name)
        return false;
    g_autofree char *root = package_path(package, name);
    const Package inner = {.settings = package->settings, .extensions = package->extensions, .root = root};
    return detect_icpc(&inner) || detect_omegaup(&inner) || detect_plain(&inner) || detect_exercise(&inner);
}

/* If the files do not pair up, the reader is to say why. Beside a package they are someone's trial run. */
static bool detect_spelled(const Package *package)
{
    g_autoptr(GPtrArray) pairs = spellings_pairs(package, "", NULL);
    return (!pairs || pairs->len > 0) && !wraps_a_package(package);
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

static const char *const OMEGAUP_HARMLESS[] = {
    "statements",      "solutions",       "submissions",          "examples", "*.distrib.*", "tests/tests.json",
    "tests/invalid-*", "tests/*validat*", "interactive/examples", NULL};

/* Here examples/ is not among them: nothing tells its author that those cases are only for show. */
static const char *const PLAIN_HARMLESS[] = {"statements",      "solutions",       "submissions", "tests/tests.json",
                                             "tests/invalid-*", "tests/*validat*", NULL};

static const char *const EXERCISE_HARMLESS[] = {"solutions", "submissions", "tests/tests.json", NULL};

static const char *const POLYGON_HARMLESS[] = {"statements", "statement-sections", "solutions", "files", "scripts",
                                               "stresses",   "materials",          "documents", "tags",  NULL};

static const char *const CMS_HARMLESS[] = {"statement", "testo",          "att", "sol", "gen", "bin",
                                           "doc",       "task.yaml.orig", NULL};

static const char *const TERRY_HARMLESS[] = {
    "statement",    "solutions",          "bin", "task.yaml.orig", "managers/validator.*", "managers/limits.py",
    "managers/*.h", "managers/*.linux.*", NULL};

static const char *const HYDRO_HARMLESS[] = {"problem.yaml", "additional_file",  "solution",  "std", "solutions",
                                             "submissions",  "tests/tests.json", "*validat*", NULL};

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
        .name = "DMOJ",
        .detect = detect_dmoj,
        .read = dmoj_read,
        .harmless = PLAIN_HARMLESS,
        .reads_out_files = true,
        .among_cases = "^(?!\\.\\./|(ex|s)amples?/)",
        .cases_are = "an item of test_cases, or with no such list NAME.NUMBER.in with NAME.NUMBER.out",
        .settings_file = "init.yml",
    },
    {
        .name = "Hydro",
        .detect = detect_hydro,
        .read = hydro_read,
        .harmless = HYDRO_HARMLESS,
        .reads_out_files = true,
        .among_cases = "^(?!\\.\\./|(ex|s)amples?/)",
        .cases_are = "one of a subtask's cases, or with none listed NUMBER.in with NUMBER.out",
        .settings_file = "config.yaml",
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
    {
        .name = "Polygon",
        .detect = detect_polygon,
        .read = polygon_read,
        .harmless = POLYGON_HARMLESS,
        .among_cases = "^tests/",
        .cases_are = "a <test> of the testset \"tests\"",
        .settings_file = "problem.xml",
    },
    {
        .name = "Terry",
        .detect = detect_terry,
        .read = terry_read,
        .harmless = TERRY_HARMLESS,
        .among_cases = "^input/",
        .cases_are = "what managers/generator.EXT prints for a seed",
        .settings_file = "task.yaml",
    },
    {
        .name = "CMS",
        .detect = detect_cms,
        .read = cms_read,
        .harmless = CMS_HARMLESS,
        .among_cases = "^input/",
        .cases_are = "input/inputN.txt with output/outputN.txt, counted from 0 by n_input or gen/GEN",
        .settings_file = "task.yaml",
    },
    {.name = "UOJ", .detect = detect_uoj},
    {.name = "SIO2", .detect = detect_sinol},
    {
        .name = "plain",
        .detect = detect_spelled,
        .read = plain_read,
        .harmless = PLAIN_HARMLESS,
        .among_cases = "^(?!\\.\\./|(ex|s)amples?/)",
        .cases_are = "named as the others are: input1.txt with output1.txt, I.1 with O.1, or 01 with 01.a",
        .settings_file = "settings.json",
    },
};

const PackageFormat *format_detect(const Package *package)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (FORMATS[i].detect(package))
            return &FORMATS[i];
    return NULL;
}
