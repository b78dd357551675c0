/* Finding a package's solutions, and reading tests/tests.json. */
#include "grader/problem/solutions.h"

#include "grader/base/error.h"
#include "grader/problem/input_validator.h"
#include "grader/problem/submissions.h"

#define TESTS "tests/tests.json"

void solutions_free(Solutions *solutions)
{
    g_ptr_array_unref(solutions->list);
    g_free(solutions->input_validator);
    g_free(solutions->input_language);
    mpq_clear(solutions->total_weight);
    g_free(solutions);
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
    if (verdict && !read_verdict(solution, verdict, expected, error))
        return false;
    if (range && !read_range(solution, range, expected, error))
        return false;
    solution->expected = g_strdup(expected->str);
    return true;
}

/* The name in the package of a file or folder that tests.json gives relative to its own folder; NULL if it is outside.
 */
static char *resolve(const Package *package, const char *folder, const char *filename)
{
    g_autofree char *from = package_path(package, folder), *forward = g_strdelimit(g_strdup(filename), "\\", '/');
    g_autofree char *path = g_canonicalize_filename(forward, from), *root = g_strconcat(package->root, "/", NULL);
    return g_str_has_prefix(path, root) && g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)
               ? g_strdup(path + strlen(root))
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
    Solution *solution = solution_new(filename, file, language ?: package_solution_language(package, file));
    g_ptr_array_add(solutions->list, solution);
    return read_expectation(solution, object, error);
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
    const json_t *inputs = json_member(root, "inputs");
    const char *filename = json_string_value(json_member(inputs, "filename"));
    if (filename)
        solutions->input_validator =
            resolve(package, folder, filename) ?: g_build_filename(folder, base_name(filename), NULL);
    solutions->input_language = g_strdup(json_string_value(json_member(inputs, "language")));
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
    mpq_init(solutions->total_weight);
    if (package->solutions) {
        solutions->list = g_ptr_array_ref(package->solutions);
        return g_steal_pointer(&solutions);
    }
    solutions->list = g_ptr_array_new_with_free_func((GDestroyNotify)solution_free);
    g_autofree char *folder = package->format->read == icpc_read ? NULL : package_find(package, "", "tests");
    g_autofree char *tests = package_find(package, folder, "tests.json");
    if (tests && !read_tests(solutions, package, folder, tests, error))
        return NULL;
    if (!tests && !submissions_read(solutions->list, package, error))
        return NULL;
    if (solutions->list->len == 0 && package->reference) {
        const char *file = package->reference;
        Solution *solution = solution_new(file, file, package_solution_language(package, file));
        solution_expect(solution, "AC", VERDICT_BIT(VERDICT_AC));
        g_ptr_array_add(solutions->list, solution);
    }
    return g_steal_pointer(&solutions);
}

void solutions_give_validator(const Solutions *solutions, Package *package)
{
    if (solutions->input_validator)
        input_validator_add(package, INPUT_OMEGAUP, solutions->input_validator, solutions->input_language);
}
