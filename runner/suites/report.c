/* The list of a report's tests. */
#include "runner/suites/report.h"

TestResult *test_result_new(const char *id, const char *name, Verdict verdict)
{
    TestResult *result = g_new(TestResult, 1);
    *result = (TestResult){.id = g_utf8_make_valid(id, -1),
                           .name = g_utf8_make_valid(name, -1),
                           .verdict = verdict,
                           .score = verdict == VERDICT_AC,
                           .max_score = 1,
                           .meta.verdict = VERDICT_OK};
    return result;
}

TestResult *test_result_copy(const TestResult *result, const char *id)
{
    TestResult *copy = g_memdup2(result, sizeof *result);
    copy->id = g_strdup(id);
    copy->name = g_strdup(result->name);
    copy->message = g_strdup(result->message);
    copy->trace = g_strdup(result->trace);
    return copy;
}

void test_result_free(void *data)
{
    TestResult *result = data;
    g_free(result->id);
    g_free(result->name);
    g_free(result->message);
    g_free(result->trace);
    g_free(result);
}

TestReport *test_report_new(void)
{
    TestReport *report = g_new0(TestReport, 1);
    report->tests = g_ptr_array_new_with_free_func(test_result_free);
    report->groups = g_ptr_array_new_with_free_func(test_result_free);
    report->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    report->repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return report;
}

void test_report_free(TestReport *report)
{
    g_hash_table_unref(report->by_id);
    g_hash_table_unref(report->repeats);
    g_ptr_array_unref(report->tests);
    g_ptr_array_unref(report->groups);
    g_free(report->fault);
    g_free(report->running);
    g_free(report->missing_module);
    g_free(report);
}

GHashTable *test_reports_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)test_report_free);
}

TestResult *test_report_add(TestReport *report, const char *name, Verdict verdict)
{
    TestResult *result = test_result_new(name, name, verdict);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(report->repeats, result->name));
    while (g_hash_table_contains(report->by_id, result->id)) {
        count++;
        g_free(result->id);
        result->id = g_strdup_printf("%s (%d)", result->name, count + 1);
    }
    g_hash_table_insert(report->repeats, g_strdup(result->name), GINT_TO_POINTER(count));
    test_report_take(report, result);
    return result;
}

void test_report_take(TestReport *report, TestResult *result)
{
    TestResult *earlier = g_hash_table_lookup(report->by_id, result->id);
    if (!earlier) {
        g_ptr_array_add(report->tests, result);
        g_hash_table_insert(report->by_id, result->id, result);
        return;
    }
    if (result->score < earlier->score) {
        TestResult better = *earlier;
        *earlier = *result;
        *result = better;
        g_hash_table_replace(report->by_id, earlier->id, earlier);
    }
    test_result_free(result);
}

void test_report_fault(TestReport *report, const char *format, ...)
{
    if (report->fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    report->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}
