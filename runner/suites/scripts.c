/* Running a teacher's own harness: a `run` script, a C driver or a Gradescope autograder.
 *
 * One that runs only the test named in $TEST gets a process for each. Any other gets one, with the time of them all. */
#include "runner/suites/scripts.h"

#include "grader/base/error.h"
#include "runner/build/support.h"
#include "runner/suites/suite_box.h"

/* Below the scratch folder. The box's /autograder is a link to it. */
#define AUTOGRADER "autograder"

/* gradefs applies deadlines and counts attempts itself, so an autograder sees a first submission that is on time. */
static const char METADATA[] =
    "{\"id\": 1, \"created_at\": \"2000-01-02T00:00:00.000000-00:00\", \"assignment_id\": 1, \"assignment\": {"
    "\"id\": 1, \"course_id\": 1, \"title\": \"Exercise\", \"total_points\": \"%s\", \"group_size\": null, "
    "\"group_submission\": false, \"release_date\": \"2000-01-01T00:00:00.000000-00:00\", "
    "\"due_date\": \"2100-01-01T00:00:00.000000-00:00\", \"late_due_date\": null}, \"submission_method\": \"upload\", "
    "\"users\": [{\"id\": 1, \"name\": \"Student\", \"email\": \"student@example.com\"}], "
    "\"previous_submissions\": []}\n";

/* Through the shell, which also runs a script that has no #! line, and says so if its interpreter is missing. */
static void set_script(SuiteBox *box, const char *name)
{
    g_autofree char *line = g_strconcat("exec ./", name, NULL);
    box->command = g_strdupv((char *[]){"/bin/sh", "-c", line, NULL});
    /* It may start any runtime, such as a JVM. */
    box->limits.address_headroom = SANDBOX_NO_ADDRESS_CAP;
    box->probes_network = true;
}

/* A harness may name a test otherwise when it fails, or report a failure to load in place of its tests. */
static const char *explain_absence(const TestReport *report, const GPtrArray *ids)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < ids->len; i++)
        g_hash_table_add(known, ids->pdata[i]);
    for (guint i = 0; i < report->tests->len; i++) {
        const TestResult *other = report->tests->pdata[i];
        if (other->verdict != VERDICT_AC && !other->hidden && !g_hash_table_contains(known, other->id))
            return other->trace ?: other->message ?: other->name;
    }
    return report->fault;
}

static void settle(TestReport *all, const SuiteBox *box, const TestReport *report, const GPtrArray *ids)
{
    const char *explanation = explain_absence(report, ids);
    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        const TestResult *found = g_hash_table_lookup(report->by_id, id);
        TestResult *result = found ? test_result_copy(found, id) : suite_box_blame(box, id, explanation);
        result->meta.time = box->meta.time / ids->len;
        result->meta.sys_time = box->meta.sys_time / ids->len;
        result->meta.wall_time = box->meta.wall_time / ids->len;
        result->meta.memory = box->meta.memory;
        test_report_take(all, result);
    }
}

static TestReport *run_script(SuiteBox *box, GError **error)
{
    if (!suite_box_run(box, error))
        return NULL;
    g_autoptr(GBytes) xml = suite_box_read(box, REPORT_NAME);
    if (xml && g_bytes_get_size(xml) > 0)
        return junit_xml_read(xml);
    return tap_read(box->ended.output);
}

/* A harness's exit status may only count the failed tests, but one that was stopped has not listed them all. */
static void check_listing(const SuiteBox *box, TestReport *report)
{
    bool has_exited = box->ended.hit == SANDBOX_HIT_NOTHING && !box->ended.signal;
    if (has_exited && !report->fault)
        return;
    g_autofree char *fault = g_steal_pointer(&report->fault);
    g_autofree char *failure = command_failure_text(&box->meta);
    g_autofree char *errors = suite_box_errors(box);
    test_report_fault(report, "It %s. %s\n%s", failure, fault ?: "", errors ?: "");
}

/* A second run asks for the last test alone. That shows whether the harness obeys, or else whether its names hold. */
static TestReport *list_script(SuiteBox *box, GError **error)
{
    suite_box_set_time(box, LISTING_TIME + box->job->limits.time);
    g_autoptr(TestReport) report = run_script(box, error);
    if (!report)
        return NULL;
    check_listing(box, report);
    if (report->fault)
        return g_steal_pointer(&report);

    const TestResult *last = report->tests->pdata[report->tests->len - 1];
    suite_box_set_variable(box, "TEST", last->id);
    g_autoptr(TestReport) again = run_script(box, error);
    if (!again)
        return NULL;
    report->obeys_choice = again->tests->len == 1 && g_hash_table_contains(again->by_id, last->id);
    for (guint i = 0; i < report->tests->len && !report->obeys_choice; i++) {
        const TestResult *test = report->tests->pdata[i];
        if (!g_hash_table_contains(again->by_id, test->id))
            test_report_fault(report,
                              "A second run does not report \"%s\". Give each test a name that never changes, and "
                              "report either all of them or just the one in $TEST.",
                              test->id);
    }
    return g_steal_pointer(&report);
}

static bool run_together(TestReport *all, SuiteBox *box, const GPtrArray *ids, GError **error)
{
    suite_box_set_time(box, box->job->limits.time * ids->len);
    g_autoptr(TestReport) report = run_script(box, error);
    if (!report)
        return false;
    /* A test's own process can pass a limit and still have printed its result. */
    bool passed_a_limit = box->job->suite.one_by_one && box->ended.hit != SANDBOX_HIT_NOTHING;
    if (passed_a_limit)
        test_report_take(all, suite_box_blame(box, ids->pdata[0], NULL));
    else
        settle(all, box, report, ids);
    return true;
}

TestReport *script_run(const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    g_auto(SuiteBox) box = {0};
    if (!suite_box_open(&box, job, job->program->language, error))
        return NULL;
    box.keeps_output = true;
    if (job->suite.kind == SUITE_SCRIPT)
        set_script(&box, SUITE_SCRIPT_FILE);
    else
        box.command = g_strdupv(job->program->command);
    if (!ids)
        return list_script(&box, error);

    g_autoptr(TestReport) all = test_report_new();
    if (!job->suite.one_by_one)
        return run_together(all, &box, ids, error) ? g_steal_pointer(&all) : NULL;
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();
        g_ptr_array_add(one, ids->pdata[i]);
        suite_box_set_variable(&box, "TEST", ids->pdata[i]);
        if (!run_together(all, &box, one, error))
            return NULL;
    }
    return g_steal_pointer(&all);
}

static bool lay_out_autograder(SuiteBox *box, GError **error)
{
    GBytes *script = fileset_find(box->own, SUITE_AUTOGRADER_FILE);
    if (!script)
        return fail(error, ERROR_INVALID, "The autograder's script must be a file named " SUITE_AUTOGRADER_FILE ".");
    fileset_put(box->files, AUTOGRADER "/" SUITE_AUTOGRADER_FILE, script);
    suite_box_put_all(box, AUTOGRADER "/source", box->own);
    suite_box_put_all(box, AUTOGRADER "/submission", box->job->files);
    suite_box_put_text(box, AUTOGRADER "/results/stdout", "");
    g_autofree char *points = fraction_decimal(box->job->problem->exercise->points);
    g_autofree char *metadata = g_strdup_printf(METADATA, points);
    suite_box_put_text(box, AUTOGRADER "/submission_metadata.json", metadata);
    box->folder = "/" AUTOGRADER;
    set_script(box, SUITE_AUTOGRADER_FILE);
    return support_setup_box(box->job->sandbox, NULL, NULL, error);
}

static TestReport *read_results(const SuiteBox *box)
{
    g_autoptr(GBytes) text = suite_box_read(box, AUTOGRADER "/results/results.json");
    if (text)
        return gradescope_read(text);
    TestReport *report = test_report_new();
    test_report_fault(report, "The autograder wrote no results.json.");
    return report;
}

TestReport *autograder_run(const SuiteJob *job, const GPtrArray *ids, GError **error)
{
    g_auto(SuiteBox) box = {0};
    /* Most are written in Python, and get the libraries that it has here. */
    if (!suite_box_open(&box, job, languages_find(job->languages, "py3", NULL), error))
        return NULL;
    if (!lay_out_autograder(&box, error))
        return NULL;
    /* It builds the submission too. */
    gint64 limit = job->limits.time;
    suite_box_set_time(&box, job->settings->compile_time + (ids ? limit * ids->len : limit + LISTING_TIME));
    if (!suite_box_run(&box, error))
        return NULL;
    g_autoptr(TestReport) report = read_results(&box);
    if (report->total_overrides)
        g_clear_pointer(&report->fault, g_free); /* a total needs no tests */
    if (!ids) {
        check_listing(&box, report);
        return g_steal_pointer(&report);
    }

    if (!report->fault) {
        TestResult *total = test_result_new(TOTAL_TEST, TOTAL_TEST, VERDICT_AC);
        total->score = report->total;
        test_report_take(report, total);
    }
    TestReport *all = test_report_new();
    settle(all, &box, report, ids);
    all->total = report->total;
    all->total_overrides = report->total_overrides;
    for (guint i = 0; i < all->tests->len; i++) /* what it printed is for the teacher, and may be about hidden tests */
        g_clear_pointer(&((TestResult *)all->tests->pdata[i])->trace, g_free);
    return all;
}
