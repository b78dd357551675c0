/* Picking the one line of a result that explains it. */
#include "runner/report/brief.h"

#include "grader/score/outcome.h"

#define MAX_LINE 120

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* The line of `text`, which is UTF-8, that `at` is in; shortened. */
static char *line_at(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n')
        at--;
    g_autofree char *line = g_strstrip(g_strndup(at, strcspn(at, "\n")));
    if (g_utf8_strlen(line, -1) <= MAX_LINE)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, MAX_LINE) = '\0';
    return g_strconcat(line, "...", NULL);
}

/* The first line that speaks of an error, or else the first line. */
static char *error_line(const char *text)
{
    const char *word = strcasestr(text, "error:") ?: strcasestr(text, "error");
    return line_at(text, word ?: text + strspn(text, " \t\r\n"));
}

static char *crash_text(const CaseOutcome *outcome, const json_t *one)
{
    const char *signal = text_member(json_object_get(one, "meta"), "signal");
    if (outcome->errors)
        return error_line(outcome->errors);
    return signal ? g_strdup(signal) : g_strdup_printf("exit status %d", outcome->meta.exit_status);
}

char *brief_case(const json_t *one)
{
    g_auto(CaseOutcome) outcome;
    case_outcome_init(&outcome);
    case_outcome_from_json(&outcome, one);
    if (outcome.skipped)
        return g_strjoin(". ", "not run", outcome.message, NULL);
    if (outcome.mismatch.line)
        return mismatch_text(&outcome.mismatch);
    if (outcome.verdict == VERDICT_RTE)
        return crash_text(&outcome, one);
    if (outcome.verdict == VERDICT_RFE)
        return g_strdup_printf("the system call %s", outcome.meta.syscall);
    return outcome.message ? line_at(outcome.message, outcome.message) : g_strdup("");
}

/* The first of the cases with the worst verdict. */
static const json_t *worst_case(const json_t *result)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    const json_t *worst = NULL;
    for (guint i = 0; i < cases->len; i++)
        if (result_verdict(cases->pdata[i]) < (worst ? result_verdict(worst) : VERDICT_AC))
            worst = cases->pdata[i];
    return worst;
}

char *brief_result(const json_t *result)
{
    const char *fault = text_member(result, "judge_error");
    const char *compiler = text_member(result, "compile_error");
    if (fault)
        return line_at(fault, fault);
    if (compiler)
        return error_line(strchr(compiler, '\n') ?: compiler);
    const json_t *worst = worst_case(result);
    if (!worst)
        return g_strdup(text_member(result, "source_note") ? "the source is not saved as UTF-8" : "");
    g_autofree char *cause = brief_case(worst);
    return g_strdup_printf("case %s: %s", text_member(worst, "name"),
                           *cause ? cause : verdict_meaning(result_verdict(worst)));
}
