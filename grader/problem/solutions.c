/* Reading tests/tests.json and submissions/VERDICT/. */
#include "grader/problem/solutions.h"

#include "grader/base/error.h"
#include "grader/base/text.h"

#define TESTS "tests/tests.json"
#define BIT(name) VERDICT_BIT(VERDICT_##name)
#define CRASH (BIT(RTE) | BIT(MLE) | BIT(RFE) | BIT(OLE))
#define GRADED (CRASH | BIT(TLE) | BIT(WA) | BIT(PA))

/* ICPC has fewer verdicts than omegaUp, so each of its folders stands for several. */
static const struct {
    const char *folder, *expected;
    unsigned verdicts;
    bool partial;
} FOLDERS[] = {
    {"accepted", "AC", BIT(AC)},
    {"partially_accepted", "partial", GRADED, true},
    {"wrong_answer", "WA", BIT(WA) | BIT(PA) | BIT(OLE)},
    {"time_limit_exceeded", "TLE", BIT(TLE)},
    {"run_time_error", "RTE", CRASH},
    {"memory_limit_exceeded", "MLE", BIT(MLE)},
    {"output_limit_exceeded", "OLE", BIT(OLE)},
    {"compile_error", "CE", BIT(CE)},
    {"rejected", "not AC", GRADED},
    {"brute_force", "TLE or RTE", CRASH | BIT(TLE)},
};

static void solution_free(void *data)
{
    Solution *solution = data;
    g_free(solution->name);
    g_free(solution->file);
    g_free(solution->language);
    g_free(solution->obstacle);
    g_free(solution->expected);
    g_free(solution);
}

void solutions_free(Solutions *solutions)
{
    g_ptr_array_unref(solutions->list);
    mpq_clear(solutions->total_weight);
    g_free(solutions);
}

static Solution *add(Solutions *solutions, const char *name, const char *file, const char *language)
{
    Solution *solution = g_new(Solution, 1);
    *solution = (Solution){.name = g_strdup(name),
                           .file = g_strdup(file),
                           .language = g_strdup(language),
                           .verdicts = ANY_VERDICT,
                           .most = 1};
    if (!language)
        solution->obstacle = g_strdup("No language has its extension.");
    g_ptr_array_add(solutions->list, solution);
    return solution;
}

static void obstruct(Solution *solution, const char *reason)
{
    g_free(solution->obstacle);
    solution->obstacle = g_strdup(reason);
}

/* A submission is a file, or a folder that holds its files. */
static Solution *add_submission(Solutions *solutions, const Package *package, const char *entry)
{
    g_auto(GStrv) inside = package_list(package, entry, NULL);
    const char *file = inside && g_strv_length(inside) == 1 ? inside[0] : entry;
    Solution *solution = add(solutions, strchr(entry, '/') + 1, file, package_language(package, file));
    if (package_is_folder(package, file))
        obstruct(solution, "It has several files, and a submission is one.");
    return solution;
}

static void expect_as_folder(Solution *solution, const char *folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        if (g_ascii_strcasecmp(base_name(folder), FOLDERS[i].folder) == 0) {
            solution->expected = g_strdup(FOLDERS[i].expected);
            solution->verdicts = FOLDERS[i].verdicts;
            solution->partial = FOLDERS[i].partial;
            return;
        }
    }
    solution->expected = g_strdup("?");
    obstruct(solution, "Its folder's name is not a verdict's.");
}

static bool read_submissions(Solutions *solutions, const Package *package, GError **error)
{
    g_autofree char *top = package_find(package, "", "submissions");
    g_auto(GStrv) folders = package_list(package, top, error);
    for (GStrv folder = folders; folder && *folder; folder++) {
        g_auto(GStrv) entries = package_list(package, *folder, error);
        if (!entries)
            return false;
        for (GStrv entry = entries; *entry; entry++)
            expect_as_folder(add_submission(solutions, package, *entry), *folder);
    }
    return folders != NULL;
}

static bool check_keys(json_t *object, const char *const *known, GError **error)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        g_autofree char *lower = g_ascii_strdown(key, -1);
        if (g_strv_contains(known, lower))
            continue;
        g_autofree char *keys = g_strjoinv(", ", (GStrv)known);
        return fail(error, ERROR_INVALID, TESTS ": there is no key \"%s\" there. Use one of: %s.", key, keys);
    }
    return true;
}

static bool read_verdict(Solution *solution, const json_t *word, GString *expected, GError **error)
{
    Verdict verdict;
    g_autofree char *upper = g_ascii_strup(json_string_value(word) ?: "", -1);
    if (!verdict_parse(g_strstrip(upper), &verdict))
        return fail(error, ERROR_INVALID,
                    TESTS ": the verdict of %s must be one such as \"AC\", \"PA\", \"WA\" or \"TLE\".", solution->name);
    solution->verdicts = VERDICT_BIT(verdict);
    g_string_append(expected, verdict_name(verdict));
    return true;
}

static bool read_range(Solution *solution, const json_t *range, GString *expected, GError **error)
{
    json_t *least = json_array_get(range, 0), *most = json_array_get(range, 1);
    solution->least = json_number_value(least);
    solution->most = json_number_value(most);
    if (json_array_size(range) != 2 || !json_is_number(least) || !json_is_number(most) || solution->least < 0 ||
        solution->least > solution->most || solution->most > 1)
        return fail(error, ERROR_INVALID,
                    TESTS ": the score_range of %s must be two numbers from 0 to 1, in order, such as [0.2, 0.5].",
                    solution->name);
    g_string_append_printf(expected, "%s%g", expected->len ? " " : "", solution->least);
    if (solution->most > solution->least)
        g_string_append_printf(expected, "..%g", solution->most);
    return true;
}

static bool read_expectation(Solution *solution, const json_t *object, GError **error)
{
    json_t *verdict = json_member(object, "verdict"), *range = json_member(object, "score_range");
    if (!verdict && !range)
        return fail(error, ERROR_INVALID, TESTS ": nothing is expected of %s. Add a \"verdict\" or a \"score_range\".",
                    solution->name);
    g_autoptr(GString) expected = g_string_new("");
    if ((verdict && !read_verdict(solution, verdict, expected, error)) ||
        (range && !read_range(solution, range, expected, error)))
        return false;
    solution->expected = g_strdup(expected->str);
    return true;
}

/* The name in the package of a file that tests.json gives relative to its own folder; NULL if it is outside. */
static char *resolve(const Package *package, const char *folder, const char *filename)
{
    g_autofree char *from = package_path(package, folder), *forward = g_strdelimit(g_strdup(filename), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(forward, from), *root = g_strconcat(package->root, "/", NULL);
    return g_str_has_prefix(path, root) && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_strdup(path + strlen(root))
                                                                                     : NULL;
}

static bool read_entry(Solutions *solutions, const Package *package, const char *folder, json_t *object, GError **error)
{
    static const char *const KEYS[] = {"filename", "language", "verdict", "score_range", "allow_fractional_percentages",
                                       NULL};
    const char *filename = json_string_value(json_member(object, "filename"));
    const char *language = json_string_value(json_member(object, "language"));
    if (!check_keys(object, KEYS, error))
        return false;
    if (!filename)
        return fail(error, ERROR_INVALID,
                    TESTS ": each solution must be like {\"filename\": \"a.cpp\", \"verdict\": \"AC\"}.");
    g_autofree char *file = resolve(package, folder, filename);
    if (!file)
        return fail(error, ERROR_INVALID,
                    TESTS " names %s, which the package does not have. Give its path from tests/.", filename);
    return read_expectation(add(solutions, filename, file, language ?: package_language(package, file)), object, error);
}

static bool read_tests(Solutions *solutions, const Package *package, const char *folder, const char *name,
                       GError **error)
{
    static const char *const KEYS[] = {"solutions", "inputs", "max_score", NULL};
    g_autoptr(GBytes) text = package_read_text(package, name, MAX_SETTINGS_FILE, error);
    g_autoptr(json_t) root = text ? json_parse_bytes(text, TESTS, error) : NULL;
    if (!root || !check_keys(root, KEYS, error))
        return false;
    json_t *list = json_member(root, "solutions"), *total = json_member(root, "max_score");
    if (list && !json_is_array(list))
        return fail(error, ERROR_INVALID, TESTS ": \"solutions\" must be a list: [...].");
    solutions->has_total_weight = total != NULL;
    if (total && !fraction_from_json(solutions->total_weight, total))
        return fail(error, ERROR_INVALID, TESTS ": \"max_score\" must be a number, or a fraction such as \"5/2\".");
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_entry(solutions, package, folder, json_array_get(list, i), error))
            return false;
    return true;
}

Solutions *solutions_read(const Package *package, GError **error)
{
    g_autoptr(Solutions) solutions = g_new0(Solutions, 1);
    solutions->list = g_ptr_array_new_with_free_func(solution_free);
    mpq_init(solutions->total_weight);
    g_autofree char *folder = g_str_equal(package->format->name, "ICPC") ? NULL : package_find(package, "", "tests");
    g_autofree char *tests = package_find(package, folder, "tests.json");
    if (tests ? !read_tests(solutions, package, folder, tests, error) : !read_submissions(solutions, package, error))
        return NULL;
    if (solutions->list->len == 0 && package->reference) {
        const char *file = package->reference;
        expect_as_folder(add(solutions, file, file, package_language(package, file)), "accepted");
    }
    return g_steal_pointer(&solutions);
}
