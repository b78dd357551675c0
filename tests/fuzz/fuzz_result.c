/* Any bytes as a runner's result or checkpoint. What is accepted must settle, print, and be accepted again. */
#include <stdint.h>
#include <string.h>

#include "grader/score/outcome.h"
#include "grader/score/result.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_showing(const json_t *result)
{
    g_autofree char *report = result_report(result);
    g_assert_true(g_utf8_validate(report, -1, NULL) && !strpbrk(report, "\x1b\r\b"));
    g_autoptr(json_t) names = result_case_names(result);
    g_free(json_print(names));
}

static void check_result(json_t *result, const mpq_t points, ScoreMode mode)
{
    result_settle(result, points, mode);
    g_autoptr(json_t) redacted = result_redact(result);
    check_showing(result);
    check_showing(redacted);
    g_autoptr(GBytes) text = json_line(result);
    g_autoptr(json_t) again = result_parse(text, NULL);
    g_assert_nonnull(again);
    result_settle(again, points, mode);
    g_assert_true(json_equal(json_object_get(again, "score_exact"), json_object_get(result, "score_exact")));
    g_autofree char *line = result_line(result, points);
    g_assert_null(strchr(line, '\n'));
}

static void check_part(const json_t *part, const mpq_t points)
{
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    case_outcome_from_json(&outcome, part);
    g_autoptr(json_t) written = case_outcome_json(&outcome, "a", points), again = result_check_part(written, "a", NULL);
    g_assert_nonnull(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 100, 3);
    g_autoptr(GBytes) text = g_bytes_new_static(data, size);
    g_autoptr(json_t) result = result_parse(text, NULL), part = result_parse_part(text, "a", NULL);
    if (result)
        check_result(result, points, size % 2 ? SCORE_MODE_ALL_OR_NOTHING : SCORE_MODE_PARTIAL);
    if (part)
        check_part(part, points);
    return 0;
}
