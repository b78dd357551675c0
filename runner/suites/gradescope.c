/* Reading a Gradescope autograder's results.json. */
#include <math.h>

#include "runner/suites/report.h"

#define MAX_VALUES 200000
#define MAX_POINTS 1e9
#define ROUNDING 0.011 /* totals are often rounded to two places */

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Leaves `points` as it is if the member is absent. False if it is anything but a number, which may be in quotes. */
static bool read_points(const json_t *object, const char *key, double *points)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return true;
    const char *text = json_string_value(value);
    char *end = NULL;
    *points = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    bool is_number = text ? *text && !*end : json_is_number(value);
    return is_number && fabs(*points) <= MAX_POINTS;
}

/* A test that is shown only later, as after the due date, stays hidden. */
static bool is_hidden(const json_t *test, const json_t *results)
{
    const char *visibility = text_member(test, "visibility") ?: text_member(results, "visibility");
    return visibility && !g_str_equal(visibility, "visible");
}

static bool read_test(TestReport *report, const json_t *test, const json_t *results)
{
    double score = 0, max_score = NAN;
    if (!json_is_object(test) || !read_points(test, "score", &score) || !read_points(test, "max_score", &max_score))
        return false;
    const char *status = text_member(test, "status");
    bool passed = isnan(max_score) ? score > 0 : score >= max_score;
    if (status)
        passed = g_str_equal(status, "passed");
    g_autofree char *number = g_strdup_printf("%u", report->tests->len + 1);
    TestResult *result = test_report_add(report, text_member(test, "name") ?: number, passed ? VERDICT_AC : VERDICT_WA);
    result->score = score;
    result->max_score = isnan(max_score) ? 0 : max_score;
    result->hidden = is_hidden(test, results);
    result->message = g_strdup(text_member(test, "output"));
    report->total += score;
    return true;
}

static bool read_results(TestReport *report, const json_t *results)
{
    const json_t *tests = json_object_get(results, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++)
        if (!read_test(report, json_array_get(tests, i), results))
            return false;
    double sum = report->total;
    if (!read_points(results, "score", &report->total))
        return false;
    report->total_overrides = fabs(report->total - sum) > ROUNDING;
    if (report->tests->len == 0)
        test_report_fault(report, "%s", text_member(results, "output") ?: "results.json lists no test.");
    return true;
}

TestReport *gradescope_read(GBytes *text)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) results = NULL;
    if (json_check_values(text, MAX_VALUES, "results.json", &cause))
        results = json_parse_bytes(text, "results.json", &cause);
    g_autoptr(TestReport) report = test_report_new();
    if (results && read_results(report, results))
        return g_steal_pointer(&report);
    TestReport *empty = test_report_new();
    test_report_fault(empty, "%s", cause ? cause->message : "results.json has a test or a score of the wrong type.");
    return empty;
}
