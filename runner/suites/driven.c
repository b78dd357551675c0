/* Running pytest and JUnit, so that a test that hangs or crashes costs only itself.
 *
 * Starting either takes far longer than a test, so one process runs test after test, and notes each start and result.
 * If it dies, the tests that have no result go to a new one. A test is blamed for a death only if it was its process's
 * first, as otherwise the time or memory may have gone to those before it. The driver also times each test itself. */
#include "runner/suites/driven.h"

#include <signal.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "runner/suites/suite_box.h"

#define JARS "/usr/share/java/"
#define TESTS_JAR HARNESS_NAME "/tests.jar"

extern const char pytest_driver_py[], junit_build_sh[], junit_driver_java[];

const char *const JUNIT_JARS[] = {
    JARS "junit-jupiter-api.jar",
    JARS "junit-jupiter-engine.jar",
    JARS "junit-jupiter-params.jar",
    JARS "junit-vintage-engine.jar",
    JARS "junit-platform-commons.jar",
    JARS "junit-platform-engine.jar",
    JARS "junit-platform-launcher.jar",
    JARS "junit4.jar",
    JARS "hamcrest.jar",
    JARS "opentest4j.jar",
    JARS "apiguardian-api.jar",
    NULL,
};

typedef struct {
    const char *language;
    gint64 start_time; /* microseconds of CPU that a process gets besides one test's, to start and to load the tests */
    gint64 memory;     /* bytes that it gets besides the exercise's limit */
    bool (*prepare)(SuiteBox *box, const Language *language, GError **error);
    void (*order)(SuiteBox *box, const GPtrArray *ids, double seconds); /* tells the driver which tests to run */
} TestDriver;

static TestReport *run_process(SuiteBox *box, GError **error)
{
    if (!suite_box_run(box, error))
        return NULL;
    g_autoptr(GBytes) text = suite_box_read(box, REPORT_NAME);
    if (!text) {
        TestReport *report = test_report_new();
        test_report_fault(report, "The tests' report was removed.");
        return report;
    }
    /* A driver writes its first line before it loads anything of a student's. */
    if (g_bytes_get_size(text) == 0) {
        g_autofree char *failure = command_failure_text(&box->meta);
        g_autofree char *errors = suite_box_errors(box);
        fail(error, ERROR_INVALID, "%s %s before it could run a test.\n%s", suite_kind_name(box->job->suite.kind),
             failure, errors ?: "");
        return NULL;
    }
    if (box->meta.signal == SIGPROF) /* the timer of pytest's driver */
        box->meta = (Meta){.verdict = VERDICT_TLE, .time = box->meta.time, .memory = box->meta.memory};
    return events_read(text);
}

static const TestResult *find_result(const TestReport *report, const char *id)
{
    const TestResult *result = g_hash_table_lookup(report->by_id, id);
    for (guint i = 0; !result && i < report->groups->len; i++) {
        const TestResult *group = report->groups->pdata[i];
        if (g_str_has_prefix(id, group->id))
            result = group;
    }
    return result;
}

static bool was_running(const TestReport *report, const char *id)
{
    if (!report->running)
        return false;
    return report->running_is_group ? g_str_has_prefix(id, report->running) : g_str_equal(id, report->running);
}

static void keep_results(TestReport *all, const SuiteBox *box, const TestReport *report, const GPtrArray *ids)
{
    for (guint i = 0; i < ids->len; i++) {
        const TestResult *found = find_result(report, ids->pdata[i]);
        if (!found)
            continue;
        TestResult *result = test_result_copy(found, ids->pdata[i]);
        result->meta.wall_time = result->meta.time;
        result->meta.memory = box->meta.memory;
        if (result->meta.time > box->job->limits.time) {
            result->verdict = VERDICT_TLE;
            result->score = 0;
        }
        test_report_take(all, result);
    }
}

/* Gives at least one of `ids` its result. */
static void settle(TestReport *all, const SuiteBox *box, const TestReport *report, const GPtrArray *ids)
{
    guint before = all->tests->len;
    keep_results(all, box, report, ids);
    bool ran_out_of_its_own_time = box->ended.signal == SIGPROF;
    if (all->tests->len > before && !ran_out_of_its_own_time)
        return;
    for (guint i = 0; i < ids->len; i++)
        if (was_running(report, ids->pdata[i]))
            test_report_take(all, suite_box_blame(box, ids->pdata[i], report->fault));
    if (all->tests->len > before)
        return;
    for (guint i = 0; i < ids->len; i++)
        test_report_take(all, suite_box_blame(box, ids->pdata[i], report->fault));
}

static TestReport *run_tests(const TestDriver *driver, SuiteBox *box, const GPtrArray *ids, GError **error)
{
    gint64 limit = box->job->limits.time;
    suite_box_set_time(box, limit + driver->start_time);
    g_autoptr(TestReport) all = test_report_new();
    for (;;) {
        g_autoptr(GPtrArray) left = g_ptr_array_new();
        for (guint i = 0; i < ids->len; i++)
            if (!g_hash_table_contains(all->by_id, ids->pdata[i]))
                g_ptr_array_add(left, ids->pdata[i]);
        if (left->len == 0)
            return g_steal_pointer(&all);
        driver->order(box, left, (double)limit / G_USEC_PER_SEC);
        g_autoptr(TestReport) report = run_process(box, error);
        if (!report)
            return NULL;
        settle(all, box, report, left);
    }
}

static TestReport *list_tests(const TestDriver *driver, SuiteBox *box, GError **error)
{
    gint64 limit = LISTING_TIME + box->job->limits.time;
    suite_box_set_time(box, limit);
    driver->order(box, NULL, 2.0 * (double)limit / G_USEC_PER_SEC); /* so the sandbox's limit comes first */
    TestReport *report = run_process(box, error);
    if (report && (box->meta.verdict != VERDICT_OK || report->running)) {
        g_autofree char *failure = command_failure_text(&box->meta);
        g_autofree char *errors = suite_box_errors(box);
        test_report_fault(report, "It %s%s%s.\n%s", failure, report->running ? " in " : "", report->running ?: "",
                          errors ?: "");
    }
    return report;
}

static TestReport *run_driver(const TestDriver *driver, const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    const Language *language = languages_find(job->languages, driver->language, error);
    if (!language)
        return NULL;
    g_auto(SuiteBox) box = {0};
    if (!suite_box_open(&box, job, language, error))
        return NULL;
    box.limits.memory += driver->memory;
    if (!driver->prepare(&box, language, error))
        return NULL;
    return ids ? run_tests(driver, &box, ids, error) : list_tests(driver, &box, error);
}

static bool prepare_pytest(SuiteBox *box, const Language *language, GError **error)
{
    suite_box_put_text(box, HARNESS_NAME "/driver.py", pytest_driver_py);
    Placeholders values = suite_box_placeholders(box, language);
    values.main = HARNESS_FOLDER "/driver.py";
    box->command = command_expand(language->run, &values);
    suite_box_set_variable(box, "ORDER", HARNESS_FOLDER "/order.json");
    suite_box_set_variable(box, "EXERCISE_PROMPTS", box->job->problem->exercise->keeps_prompts ? "keep" : "ignore");
    return true;
}

static void order_pytest(SuiteBox *box, const GPtrArray *ids, double seconds)
{
    json_t *files = json_array(), *tests = json_array();
    for (size_t i = 0; i < fileset_count(box->own); i++) {
        const char *name = fileset_at(box->own, i)->name;
        json_array_append_new(files, json_text(name, -1));
        if (suite_is_test_file(SUITE_PYTEST, name))
            json_array_append_new(tests, json_text(name, -1));
    }
    json_t *wanted = ids ? json_array() : json_null();
    for (guint i = 0; ids && i < ids->len; i++)
        json_array_append_new(wanted, json_text(ids->pdata[i], -1));
    g_autoptr(json_t) order =
        json_pack("{so so so sf ss? ss?}", "files", files, "tests", tests, "wanted", wanted, "cpu", seconds, "main",
                  box->job->problem->exercise->main, "entry", box->job->program->project->main);
    g_autoptr(GBytes) text = json_line(order);
    fileset_put(box->files, HARNESS_NAME "/order.json", text);
}

TestReport *pytest_run(const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    static const TestDriver PYTEST = {"py3", 2 * G_TIME_SPAN_SECOND, 32 * MIB, prepare_pytest, order_pytest};
    return run_driver(&PYTEST, job, ids, error);
}

/* As drivers/junit_build.sh takes them. */
static GStrv junit_build_command(const SuiteBox *box, const Language *language)
{
    g_autoptr(GStrvBuilder) helpers = g_strv_builder_new(), tests = g_strv_builder_new();
    for (size_t i = 0; i < fileset_count(box->own); i++) {
        const char *name = fileset_at(box->own, i)->name;
        g_autofree char *word = g_strconcat(strchr("-@", *name) ? "./" : "", name, NULL);
        if (g_str_has_suffix(name, ".java"))
            g_strv_builder_add(suite_is_test_file(SUITE_JUNIT, name) ? tests : helpers, word);
    }
    g_auto(GStrv) helper_names = g_strv_builder_end(helpers), test_names = g_strv_builder_end(tests);
    g_autofree char *tools = g_path_get_dirname(*language->compile ?: *language->run);
    g_autofree char *count = g_strdup_printf("%u", g_strv_length(helper_names));
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "/bin/sh", HARNESS_FOLDER "/build.sh", tools, count, NULL);
    g_strv_builder_addv(command, (const char **)helper_names);
    g_strv_builder_addv(command, (const char **)test_names);
    return g_strv_builder_end(command);
}

/* The tests are compiled against each submission, whose types may differ from the solution's. */
static bool build_junit(SuiteBox *box, const Language *language, GError **error)
{
    const Settings *settings = box->job->settings;
    suite_box_put_text(box, HARNESS_NAME "/build.sh", junit_build_sh);
    suite_box_put_text(box, HARNESS_NAME "/JUnitDriver.java", junit_driver_java);
    box->command = junit_build_command(box, language);
    /* At worst each file is compiled by itself. */
    gint64 time = settings->compile_time * g_strv_length(box->command);
    SandboxLimits for_tests = box->limits;
    box->limits = command_compiler_run(time, settings->compile_memory, box->job->pulse).limits;
    if (!suite_box_run(box, error))
        return false;
    box->limits = for_tests;
    g_clear_pointer(&box->command, g_strfreev);

    g_autoptr(GBytes) jar = suite_box_read(box, TESTS_JAR);
    if (box->meta.verdict != VERDICT_OK || !jar) {
        g_autofree char *failure = command_failure_text(&box->meta);
        g_autofree char *errors = suite_box_errors(box);
        return fail(error, ERROR_INVALID, "The compiler of the JUnit tests %s.\n%s", failure, errors ?: "");
    }
    fileset_put(box->files, TESTS_JAR, jar);
    return true;
}

static bool prepare_junit(SuiteBox *box, const Language *language, GError **error)
{
    /* The submission comes last, so that no class of it stands in for a test or a library. */
    g_autofree char *jars = g_strjoinv(":", (char **)JUNIT_JARS);
    g_autofree char *libraries = g_strconcat(jars, ":" PROGRAM_FOLDER, NULL);
    suite_box_set_variable(box, "LIBRARIES", libraries);
    suite_box_set_variable(box, "HARNESS", HARNESS_FOLDER);
    if (!build_junit(box, language, error))
        return false;
    g_autofree char *class_path = g_strconcat(SANDBOX_SCRATCH "/" TESTS_JAR ":", libraries, NULL);
    Placeholders values = suite_box_placeholders(box, language);
    values.folder = class_path; /* the language's command has "-cp ./" */
    values.main_class = "gradefs.JUnitDriver";
    box->command = command_expand(language->run, &values);
    return true;
}

static void order_junit(SuiteBox *box, const GPtrArray *ids, double seconds)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; ids && i < ids->len; i++)
        g_string_append_printf(lines, "%s\n", (const char *)ids->pdata[i]);
    suite_box_put_text(box, HARNESS_NAME "/wanted", lines->str);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    suite_box_set_variable(box, "TEST_CPU", g_ascii_dtostr(number, sizeof number, seconds));
}

TestReport *junit_run(const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    static const TestDriver JUNIT = {"java", 4 * G_TIME_SPAN_SECOND, 64 * MIB, prepare_junit, order_junit};
    return run_driver(&JUNIT, job, ids, error);
}
