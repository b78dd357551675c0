/* Running an exercise's suites once, and making a case of each test that they report. */
#include "runner/prepare/exercise_tests.h"

#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"
#include "runner/prepare/outputs.h"
#include "runner/suites/harness.h"

#define MAX_NAME 170 /* bytes; it leaves room in a case's name for "visible." and a count */
#define LEAST_POINTS 1e-4

/* pytest can list tests without a solution, if their files can import names from the program. Should the list depend
 * on what the program does, loading the file fails. */
static const char STAND_IN[] = "__all__ = []\n"
                               "def __getattr__(name):\n"
                               "    if name.startswith('__'):\n"
                               "        raise AttributeError(name)\n"
                               "    def absent(*arguments, **options):\n"
                               "        raise NotImplementedError('there is no solution to call ' + name + ' in')\n"
                               "    return absent\n";

typedef struct {
    Package *package;
    const Languages *languages;
    const char *store;
    GPtrArray *suites;   /* the cases that stand for them; borrowed */
    const char *program; /* the solution or the starter, as a name in the package; NULL for the stand-in */
    GHashTable *lists;   /* from a suite to its TestReport */
    GHashTable *names;   /* from a case's name to how often it has been wanted */
} TestSearch;

static Suite suite_of(const Case *item)
{
    Suite suite = {0};
    suite_parse(&suite, item->setup.suite);
    return suite;
}

static bool has_only(const TestSearch *search, SuiteKind kind)
{
    for (guint i = 0; i < search->suites->len; i++)
        if (suite_of(search->suites->pdata[i]).kind != kind)
            return false;
    return true;
}

static bool run_suites(TestSearch *search, GError **error)
{
    Package *package = search->package;
    g_autoptr(Stage) stage = stage_new(search->store, error);
    if (!stage || !package_stage(package, stage, error))
        return false;
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < search->suites->len; i++)
        g_hash_table_add(chosen, ((Case *)search->suites->pdata[i])->name);
    g_hash_table_remove_all(search->lists);
    Job job = {.problem = problem,
               .max_score = problem->exercise->points,
               .outputs_to_make = chosen,
               .test_lists = search->lists};
    if (search->program)
        return prepare_run_solution(package, search->program, search->languages, job, error);
    g_autoptr(GBytes) source = g_bytes_new_static(STAND_IN, strlen(STAND_IN));
    job.source = source;
    job.language = "py3";
    return prepare_run_job(package, search->languages, &job, error);
}

static const char *find_missing_module(const TestSearch *search)
{
    for (guint i = 0; i < search->suites->len; i++) {
        const TestReport *list = g_hash_table_lookup(search->lists, ((Case *)search->suites->pdata[i])->setup.suite);
        if (list->missing_module && g_regex_match_simple("^\\w{1,100}$", list->missing_module, 0, 0))
            return list->missing_module;
    }
    return NULL;
}

/* A lone Python file must be saved under the name that the tests import. Without `main`, they tell which that is. */
static bool list_tests(TestSearch *search, GError **error)
{
    if (!run_suites(search, error))
        return false;
    Exercise *exercise = search->package->manifest->exercise;
    bool is_lone_python = !search->program || g_str_has_suffix(search->program, ".py");
    if (exercise->main || !is_lone_python)
        return true;
    const char *module = find_missing_module(search);
    if (module) {
        exercise->main = g_strconcat(module, ".py", NULL);
        return run_suites(search, error);
    }
    /* They import the solution by its own name, if at all. */
    if (search->program)
        exercise->main = g_strdup(base_name(search->program));
    return true;
}

/* Of a test's own name. A hidden test's parameters would give away its data, so they are only counted. */
static char *name_case(TestSearch *search, const char *test, bool hidden)
{
    size_t length = hidden ? strcspn(test, "[") : strlen(test);
    bool has_parameters = test[length] != '\0';
    g_autofree char *start = g_strndup(test, MIN(length, MAX_NAME));
    const char *end = NULL;
    g_utf8_validate(start, -1, &end); /* a character may have been cut in two */
    start[end - start] = '\0';
    for (char *at = start; *at; at++)
        if (*at == '/' || *at == '\\' || g_ascii_iscntrl(*at))
            *at = '_';

    char *key = g_strconcat(hidden ? "hidden." : "visible.", start, NULL);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(search->names, key)) + 1;
    g_hash_table_insert(search->names, key, GINT_TO_POINTER(count));
    if (has_parameters || count > 1)
        return g_strdup_printf("%s[%d]", start, count);
    return g_steal_pointer(&start);
}

static Case *add_test(TestSearch *search, const Suite *suite, const TestResult *test, GError **error)
{
    bool hidden = test->hidden || g_str_equal(suite->folder, "hidden");
    g_autofree char *name = name_case(search, test->name, hidden);
    Case *item = exercise_add_case(search->package, hidden ? "hidden" : "visible", name, error);
    if (!item)
        return NULL;
    item->setup.suite = suite_text(suite);
    item->setup.test = g_strdup(test->id);
    if (test->verdict != VERDICT_AC && search->program == search->package->reference && search->program)
        package_warn(search->package, "%s fails %s. See `gradefs verify`.", search->program, item->name);
    return item;
}

/* An autograder's tests weigh what it gives for them; but if it states a total of its own, only that counts. */
static bool add_scored_tests(TestSearch *search, const Suite *suite, const TestReport *list, GError **error)
{
    bool hides_some = false;
    for (guint i = 0; i < list->tests->len; i++) {
        const TestResult *test = list->tests->pdata[i];
        Case *item = add_test(search, suite, test, error);
        if (!item)
            return false;
        double most = MAX(test->max_score, test->score);
        item->setup.out_of = most >= LEAST_POINTS ? most : 0;
        fraction_snap(item->weight, list->total_overrides ? 0 : item->setup.out_of);
        hides_some |= test->hidden;
    }
    if (hides_some)
        package_warn(search->package,
                     "run_autograder runs its hidden tests and its visible ones together, so a student's program can "
                     "read the hidden ones and show them in a visible test's output. To prevent that, move the tests "
                     "into visible/ and hidden/.");
    if (!list->total_overrides)
        return true;
    if (list->total < LEAST_POINTS)
        return fail(error, ERROR_INVALID, "run_autograder gives the solution no points.");
    TestResult total = {.id = TOTAL_TEST, .name = "total", .verdict = VERDICT_AC};
    Case *item = add_test(search, suite, &total, error);
    if (item)
        item->setup.out_of = list->total;
    return item != NULL;
}

static bool check_list(const TestSearch *search, const Suite *suite, const TestReport *list, GError **error)
{
    for (guint i = 0; i < list->groups->len; i++) {
        const TestResult *group = list->groups->pdata[i];
        if (!group->skipped)
            return fail(error, ERROR_INVALID, "%s\n%s", group->message ?: "", group->trace ?: "");
        int length = (int)strcspn(group->name, ":");
        package_warn(search->package, "%s/%.*s is left out, as it is skipped: %s", suite->folder, length, group->name,
                     group->message ?: "");
    }
    if (list->fault)
        return fail(error, ERROR_INVALID, "%s", list->fault);
    if (list->tests->len == 0 && !list->total_overrides)
        return fail(error, ERROR_INVALID, "There is no test in %s/. Write one, or remove the test files.",
                    suite->folder);
    return true;
}

static bool add_tests(TestSearch *search, const Case *stand_in, GError **error)
{
    const TestReport *list = g_hash_table_lookup(search->lists, stand_in->setup.suite);
    Suite suite = suite_of(stand_in);
    suite.one_by_one = list->obeys_choice;
    if (!check_list(search, &suite, list, error))
        return false;
    if (suite.kind == SUITE_GRADESCOPE)
        return add_scored_tests(search, &suite, list, error);
    for (guint i = 0; i < list->tests->len; i++) {
        const TestResult *test = list->tests->pdata[i];
        if (test->skipped)
            package_warn(search->package, "the test %s in %s/ is skipped, so it is left out and counts for nobody.",
                         test->name, suite.folder);
        else if (!add_test(search, &suite, test, error))
            return false;
    }
    return true;
}

static bool find_tests(TestSearch *search, GError **error)
{
    if (!list_tests(search, error))
        return false;
    GPtrArray *cases = search->package->manifest->cases;
    for (guint i = 0; i < search->suites->len; i++) {
        if (!add_tests(search, search->suites->pdata[i], error))
            return false;
        g_ptr_array_remove(cases, search->suites->pdata[i]);
    }
    return true;
}

bool exercise_find_tests(Package *package, const Languages *languages, const char *store, GError **error)
{
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        Case *item = package->manifest->cases->pdata[i];
        if (item->setup.suite && !item->setup.test)
            g_ptr_array_add(suites, item);
    }
    if (suites->len == 0)
        return true;
    g_autoptr(GHashTable) lists = test_reports_new();
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TestSearch search = {package, languages, store, suites, package->reference, lists, names};

    /* pytest and JUnit name even the tests that fail, so a program that does nothing is enough for them. */
    g_autofree char *starter = package_find(package, "", "starter");
    if (!search.program && (has_only(&search, SUITE_PYTEST) || has_only(&search, SUITE_JUNIT)))
        search.program = starter;
    if (!search.program && !has_only(&search, SUITE_PYTEST))
        return fail(error, ERROR_INVALID,
                    "its tests are listed by running them on a solution, and it has none. Add the folder "
                    "solutions/solution/, with what a student should hand in.");
    if (find_tests(&search, error))
        return true;
    if (package->reference)
        g_prefix_error(error, "the unit tests cannot be listed by running them on %s. ", package->reference);
    else
        g_prefix_error(error, "the unit tests cannot be listed without a solution; add solutions/solution/. ");
    return false;
}
