/* Reading a Polygon package: the limits, programs and solutions of its problem.xml. */
#include "grader/problem/formats/polygon.h"

#include "grader/base/error.h"
#include "grader/problem/input_validator.h"

#define MAX_PROBLEM_XML (8 * MIB)

#define WRONG (VERDICT_BIT(VERDICT_WA) | VERDICT_BIT(VERDICT_PA))
#define CRASHES (VERDICT_BIT(VERDICT_RTE) | VERDICT_BIT(VERDICT_RFE) | VERDICT_BIT(VERDICT_OLE))
#define TOO_SLOW VERDICT_BIT(VERDICT_TLE)
#define TOO_BIG VERDICT_BIT(VERDICT_MLE)

static const struct {
    const char *tag, *expected;
    unsigned verdicts;
} TAGS[] = {
    {"main", "AC", VERDICT_BIT(VERDICT_AC)},
    {"accepted", "AC", VERDICT_BIT(VERDICT_AC)},
    {"wrong-answer", "WA", WRONG},
    {"presentation-error", "WA", WRONG},
    {"time-limit-exceeded", "TLE", TOO_SLOW},
    {"memory-limit-exceeded", "MLE", TOO_BIG},
    {"time-limit-exceeded-or-accepted", "TLE or AC", TOO_SLOW | VERDICT_BIT(VERDICT_AC)},
    {"time-limit-exceeded-or-memory-limit-exceeded", "TLE or MLE", TOO_SLOW | TOO_BIG},
    {"rejected", "not AC", WRONG | CRASHES | TOO_SLOW | TOO_BIG},
    {"failed", "VE", VERDICT_BIT(VERDICT_VE)},
};

const char *polygon_language(const json_t *source)
{
    static const char *const TYPES[][2] = {
        {"^cpp\\.(g\\+\\+(11)?|ms)$", "cpp11-gcc"},
        {"^cpp\\.(g\\+\\+1[47]|ms2017|.*g\\+\\+17)$", "cpp17-gcc"},
        {"^python\\.(pypy)?2", "py2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++)
        if (g_regex_match_simple(TYPES[i][0], listed_text(source, "type") ?: "", 0, 0))
            return TYPES[i][1];
    return NULL;
}

/* `asset` is a <checker> or an <interactor>, or NULL. */
static bool read_asset(Package *package, const YamlFile *file, json_t *asset, ValidatorKind kind, GError **error)
{
    static const char *const KEYS[] = {"name", "type", "source", "binary", "copy", "testset", NULL};
    if (!asset)
        return true;
    if (json_member(asset, "runs"))
        return package_refuse(file->name, "an interactor with <runs>", error);
    if (!g_str_equal(listed_text(asset, "type") ?: "testlib", "testlib"))
        return package_refuse(file->name, "a checker whose type is not testlib", error);
    if (!package_check_keys(package, file->name, asset, KEYS, error))
        return false;
    const json_t *source = xml_child(asset, "source");
    g_autofree char *name = listed_file(package, file, "", listed_text(source, "path"), error);
    if (!name)
        return false;
    g_autofree char *copy = listed_name(file, "", listed_text(xml_child(asset, "copy"), "path"), NULL);
    package_use(package, copy);
    return listed_validator(package, kind, name, polygon_language(source), error);
}

static bool read_solution(Package *package, const YamlFile *file, const json_t *element, GError **error)
{
    const json_t *source = xml_child(element, "source");
    g_autofree char *name = listed_name(file, "", listed_text(source, "path"), error);
    if (!name)
        return false;
    Solution *solution =
        solution_new(base_name(name), name, polygon_language(source) ?: package_language(package, name));
    g_ptr_array_add(package->solutions, solution);
    const char *tag = listed_text(element, "tag") ?: "";
    for (size_t i = 0; i < G_N_ELEMENTS(TAGS); i++)
        if (g_str_equal(tag, TAGS[i].tag))
            solution_expect(solution, TAGS[i].expected, TAGS[i].verdicts);
    if (!solution->expected || json_member(element, "extra-tags")) {
        solution_expect(solution, "", ANY_VERDICT);
        solution_obstruct(solution, "Its tag names no verdict, or it has tags for single groups.");
    }
    if (!listed_exists(package, name))
        solution_obstruct(solution, "The package does not have its source.");
    else if (g_str_equal(tag, "main") && solution->language)
        listed_use_reference(package, solution);
    return true;
}

/* `validators` is a list of <validator>, or NULL. */
static void note_validators(Package *package, const YamlFile *file, const json_t *validators)
{
    for (size_t i = 0; i < json_array_size(validators); i++) {
        const json_t *source = xml_child(json_array_get(validators, i), "source");
        g_autofree char *name = listed_name(file, "", listed_text(source, "path"), NULL);
        if (name)
            input_validator_add(package, INPUT_TESTLIB, name, polygon_language(source));
    }
}

static bool read_assets(Package *package, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {"checker", "interactor", "validator", "validators", "solutions", NULL};
    static const char *const UNSUPPORTED[] = {"scorer", "programs", NULL};
    json_t *assets = xml_child(file->root, "assets");
    if (!listed_refuse_keys(file, assets, UNSUPPORTED, error))
        return false;
    if (!package_check_keys(package, file->name, assets, KEYS, error))
        return false;
    if (!read_asset(package, file, xml_child(assets, "interactor"), VALIDATOR_TESTLIB_INTERACTIVE, error))
        return false;
    if (!read_asset(package, file, xml_child(assets, "checker"), VALIDATOR_TESTLIB, error))
        return false;
    if (!validator_is_program(package->manifest->validator))
        return fail(error, ERROR_INVALID, "%s has no <checker> under <assets>. Choose one in Polygon.", file->name);
    note_validators(package, file, json_member(assets, "validator"));
    note_validators(package, file, json_member(xml_child(assets, "validators"), "validator"));
    package->solutions = g_ptr_array_new_with_free_func((GDestroyNotify)solution_free);
    const json_t *solutions = json_member(xml_child(assets, "solutions"), "solution");
    for (size_t i = 0; i < json_array_size(solutions); i++)
        if (!read_solution(package, file, json_array_get(solutions, i), error))
            return false;
    return true;
}

/* A resource for solutions is a grader, or a header of one. */
static bool read_resource(Package *package, const YamlFile *file, const json_t *resource, GError **error)
{
    static const char *const LANGUAGES[][2] = {
        {"^cpp\\.\\*$", "cpp"}, {"^c\\.\\*$", "c"}, {"^java\\.?\\*$", "java"}, {"^python\\.\\*$", "py"}};
    const json_t *assets = json_member(xml_child(resource, "assets"), "asset");
    bool is_for_solutions = false;
    for (size_t i = 0; i < json_array_size(assets); i++)
        is_for_solutions |= g_strcmp0(listed_text(json_array_get(assets, i), "name"), "solution") == 0;
    if (!is_for_solutions)
        return true;
    g_autofree char *name = listed_file(package, file, "", listed_text(resource, "path"), error);
    if (!name)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(LANGUAGES); i++) {
        if (g_regex_match_simple(LANGUAGES[i][0], listed_text(resource, "for-types") ?: "", 0, 0)) {
            listed_include(package, LANGUAGES[i][1], name, "solution");
            return true;
        }
    }
    return package_refuse(name, "a resource for solutions whose for-types is not cpp.*, c.*, java.* or python.*",
                          error);
}

static bool read_resources(Package *package, const YamlFile *file, GError **error)
{
    const json_t *resources = json_member(xml_child(xml_child(file->root, "files"), "resources"), "file");
    for (size_t i = 0; i < json_array_size(resources); i++)
        if (!read_resource(package, file, json_array_get(resources, i), error))
            return false;
    return true;
}

static json_t *find_testset(const Package *package, const YamlFile *file, const json_t *judging, GError **error)
{
    const json_t *testsets = json_member(judging, "testset");
    json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(testsets); i++) {
        json_t *testset = json_array_get(testsets, i);
        const char *name = listed_text(testset, "name") ?: "";
        if (g_str_equal(name, "tests") && !found) {
            found = testset;
            continue;
        }
        package_warn(package, "%s: the testset \"%.80s\" is not judged. Move what should count into \"tests\".",
                     file->name, name);
        g_autofree char *folder = *name ? package_find(package, "", name) : NULL;
        if (!g_str_equal(name, "tests"))
            package_use(package, folder);
    }
    if (!found)
        fail(error, ERROR_INVALID, "%s has no <testset name=\"tests\"> under <judging>. Export the package again.",
             file->name);
    return found;
}

static bool read_streams(Package *package, const YamlFile *file, const json_t *judging, GError **error)
{
    Manifest *manifest = package->manifest;
    const char *input = listed_text(judging, "input-file"), *output = listed_text(judging, "output-file");
    if (g_strcmp0(input, "stdin") != 0 && !listed_stream(file, input, &manifest->input_file, error))
        return false;
    if (g_strcmp0(output, "stdout") != 0 && !listed_stream(file, output, &manifest->output_file, error))
        return false;
    if ((manifest->input_file || manifest->output_file) && validator_is_interactive(manifest->validator))
        return package_refuse(file->name, "an input-file or output-file beside an interactor", error);
    return true;
}

static bool read_judging(Package *package, const YamlFile *file, GError **error)
{
    static const char *const KEYS[] = {"input-file", "output-file", "run-count", "treat-points-from-checker-as-percent",
                                       "testset",    "cpu-name",    "cpu-speed", NULL};
    json_t *judging = xml_child(file->root, "judging");
    if (!package_check_keys(package, file->name, judging, KEYS, error) || !read_streams(package, file, judging, error))
        return false;
    if (!g_str_equal(listed_text(judging, "run-count") ?: "1", "1"))
        return package_refuse(file->name, "a run-count above 1", error);
    json_t *testset = find_testset(package, file, judging, error);
    if (!testset)
        return false;
    Limits *limits = &package->manifest->limits;
    if (!listed_limit(file, testset, "time-limit", 1000, LEAST_TIME, &limits->time, error) ||
        !listed_limit(file, testset, "memory-limit", 1, MIB, &limits->memory, error))
        return false;
    if (!limits->time || !limits->memory)
        return fail(error, ERROR_INVALID, "%s: the testset lacks its <time-limit> or <memory-limit>. Add it.",
                    file->name);
    return polygon_read_tests(package, file, testset, listed_is_true(judging, "treat-points-from-checker-as-percent"),
                              error);
}

bool polygon_read(Package *package, GError **error)
{
    static const char *const KEYS[] = {"judging",  "files", "assets",     "revision",  "short-name",
                                       "url",      "names", "statements", "tutorials", "properties",
                                       "stresses", "tags",  "materials",  "documents", NULL};
    listed_begin(package);
    g_auto(YamlFile) file = {.name = package_find(package, "", "problem.xml")};
    g_autoptr(GBytes) text = package_read_text(package, file.name, MAX_PROBLEM_XML, error);
    if (!text)
        return false;
    file.root = xml_parse(text, file.name, error);
    if (!file.root || !package_check_keys(package, file.name, file.root, KEYS, error))
        return false;
    return read_assets(package, &file, error) && read_resources(package, &file, error) &&
           read_judging(package, &file, error);
}
