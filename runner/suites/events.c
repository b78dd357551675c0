/* Reading what the programs of drivers/ write: one JSON object a line, each as soon as it is known.
 *
 *     {"test": ID}                  a test begins
 *     {"group": PREFIX}             so does work for all the tests whose ids begin so, such as loading their file
 *     {..., "status": WORD}         it has ended; with "name", "message", "trace" and "cpu" (seconds), all optional
 *     {..., "missing": MODULE}      a group failed for want of this module
 */
#include "runner/build/command.h"
#include "runner/suites/report.h"

#define MAX_LINE 65536
#define MAX_SECONDS 1e6

static const struct {
    const char *word;
    Verdict verdict;
} STATUSES[] = {
    {"passed", VERDICT_AC}, {"failed", VERDICT_WA},  {"skipped", VERDICT_WA},
    {"error", VERDICT_RTE}, {"memory", VERDICT_MLE}, {"time", VERDICT_TLE},
};

static const char *text_member(const json_t *event, const char *key)
{
    return json_string_value(json_object_get(event, key));
}

static TestResult *read_result(const json_t *event, const char *id, const char *status)
{
    Verdict verdict = VERDICT_RTE;
    for (size_t i = 0; i < G_N_ELEMENTS(STATUSES); i++)
        if (g_str_equal(status, STATUSES[i].word))
            verdict = STATUSES[i].verdict;
    TestResult *result = test_result_new(id, text_member(event, "name") ?: id, verdict);
    result->skipped = g_str_equal(status, "skipped");
    result->message = g_strdup(text_member(event, "message"));
    result->trace = g_strdup(text_member(event, "trace"));
    double seconds = json_number_value(json_object_get(event, "cpu"));
    result->meta.time = (gint64)(CLAMP(seconds, 0, MAX_SECONDS) * G_USEC_PER_SEC);
    return result;
}

static bool read_event(TestReport *report, const char *line)
{
    g_autoptr(json_t) event = strlen(line) <= MAX_LINE ? json_parse_object(line, strlen(line), "", NULL) : NULL;
    const char *group = text_member(event, "group");
    const char *id = group ?: text_member(event, "test");
    if (!id)
        return false;
    const char *status = text_member(event, "status");
    g_free(report->running);
    report->running = status ? NULL : g_strdup(id);
    report->running_is_group = group != NULL;
    if (!status)
        return true;
    if (!report->missing_module)
        report->missing_module = g_strdup(text_member(event, "missing"));
    TestResult *result = read_result(event, id, status);
    if (!group)
        test_report_take(report, result);
    else if (result->verdict != VERDICT_AC)
        g_ptr_array_add(report->groups, result);
    else
        test_result_free(result);
    return true;
}

TestReport *events_read(GBytes *text)
{
    TestReport *report = test_report_new();
    g_autofree char *copy = bytes_text(text);
    char *rest = copy;
    /* A last line with no end has been cut, and is not read. */
    for (char *line = strsep(&rest, "\n"); rest; line = strsep(&rest, "\n")) {
        if (!read_event(report, line)) {
            test_report_fault(report, "The tests' report is damaged.");
            break;
        }
    }
    return report;
}
