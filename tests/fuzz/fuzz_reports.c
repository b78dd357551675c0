/* Any bytes as each kind of test report: every test has an id of its own, and no reader keeps a half-made one. */
#include <math.h>
#include <stdint.h>

#include "runner/suites/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TestReport *(*const readers[])(GBytes *) = {tap_read, junit_xml_read, gradescope_read, events_read};
    g_autoptr(GBytes) text = g_bytes_new_static(data, size);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        g_autoptr(TestReport) report = readers[i](text);
        g_assert_cmpuint(g_hash_table_size(report->by_id), ==, report->tests->len);
        g_assert_true(isfinite(report->total));
        for (guint j = 0; j < report->tests->len; j++) {
            const TestResult *test = report->tests->pdata[j];
            g_assert_true(g_hash_table_lookup(report->by_id, test->id) == test);
            g_assert_true(g_utf8_validate(test->id, -1, NULL));
            g_assert_true(isfinite(test->score) && isfinite(test->max_score));
            g_assert_false(test->skipped && test->verdict == VERDICT_AC);
        }
    }
    return 0;
}
