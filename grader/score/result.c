/* Checking and settling a run's result, and the short forms of it. */
#include "grader/score/result.h"

#include <string.h>

#include "grader/base/error.h"
#include "grader/score/schema.h"

static const char *const SCORE_MODE_NAMES[] = {
    [SCORE_MODE_PARTIAL] = "partial",
    [SCORE_MODE_ALL_OR_NOTHING] = "all_or_nothing",
};

const char *score_mode_name(ScoreMode mode)
{
    return SCORE_MODE_NAMES[mode];
}

bool score_mode_parse(const char *name, ScoreMode *mode)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(SCORE_MODE_NAMES); i++) {
        if (g_ascii_strcasecmp(name, SCORE_MODE_NAMES[i]) == 0) {
            *mode = i;
            return true;
        }
    }
    return false;
}

static bool check_final(const json_t *result, GError **error)
{
    Verdict verdict = schema_verdict(result);
    if (verdict == VERDICT_OK)
        return fail(error, ERROR_INVALID, "The result is not valid: OK is not a final verdict. Use AC, PA or WA.");
    if (verdict > VERDICT_CE && !json_object_get(result, "score"))
        return fail(error, ERROR_INVALID, "The result is not valid: \"score\" is missing.");
    return true;
}

json_t *result_parse(GBytes *text, GError **error)
{
    g_autoptr(json_t) sent = json_parse_bytes(text, "The result", error);
    if (!sent)
        return NULL;
    g_autoptr(json_t) result = schema_check(SCHEMA_RUN, sent, "The result", error);
    if (!result || !check_final(result, error))
        return NULL;
    return g_steal_pointer(&result);
}

json_t *result_parse_part(GBytes *text, const char *name, GError **error)
{
    g_autoptr(json_t) sent = json_parse_bytes(text, "The part", error);
    if (!sent)
        return NULL;
    return result_check_part(sent, name, error);
}

/* Whether a case's verdict is one that its score could have led to. */
static bool verdict_suits_score(const json_t *part)
{
    g_auto(Fraction) score;
    mpq_init(score);
    schema_score(part, score);
    Verdict verdict = schema_verdict(part);
    if (mpq_sgn(score) == 0)
        return verdict <= VERDICT_WA && verdict != VERDICT_CE;
    return verdict == verdict_of_score(score);
}

json_t *result_check_part(const json_t *sent, const char *name, GError **error)
{
    g_autoptr(json_t) part = schema_check(SCHEMA_CASE, sent, "The part", error);
    if (!part)
        return NULL;
    const json_t *own_name = json_object_get(part, "name");
    if (json_string_length(own_name) != strlen(name) || strcmp(json_string_value(own_name), name) != 0)
        fail(error, ERROR_INVALID, "The part is not valid: its \"name\" is not that of the case it is filed under.");
    else if (!verdict_suits_score(part))
        fail(error, ERROR_INVALID, "The part is not valid: a case that is %s cannot have that \"score\".",
             verdict_name(schema_verdict(part)));
    else
        return g_steal_pointer(&part);
    return NULL;
}

void result_settle(json_t *result, const mpq_t max_score, ScoreMode mode)
{
    g_auto(Fraction) score, points;
    mpq_inits(score, points, NULL);
    schema_score(result, score);
    if (mode == SCORE_MODE_ALL_OR_NOTHING && mpq_cmp_ui(score, 1, 1) < 0) {
        mpq_set_ui(score, 0, 1);
        if (schema_verdict(result) == VERDICT_PA)
            json_object_set_new(result, "verdict", json_string(verdict_name(VERDICT_WA)));
    }
    mpq_mul(points, score, max_score);
    schema_set_score(result, score);
    json_object_set_new(result, "contest_score", fraction_json(points));
    json_object_set_new(result, "max_score", fraction_json(max_score));
    if (mode != SCORE_MODE_PARTIAL)
        json_object_set_new(result, "score_mode", json_string(score_mode_name(mode)));
    schema_complete(SCHEMA_RUN, result);
}

json_t *result_failure(const char *reason)
{
    return json_pack("{ss si so}", "verdict", verdict_name(VERDICT_JE), "score", 0, "judge_error",
                     json_text(reason, -1));
}

Verdict result_verdict(const json_t *result)
{
    return schema_verdict(result);
}

void result_score(const json_t *result, mpq_t score)
{
    schema_score(result, score);
}

char *result_line(const json_t *result, const mpq_t max_score)
{
    g_auto(Fraction) score, points;
    mpq_inits(score, points, NULL);
    schema_score(result, score);
    mpq_mul(points, score, max_score);
    g_autofree char *share = fraction_decimal(score);
    g_autofree char *earned = fraction_decimal(points);
    g_autofree char *available = fraction_decimal(max_score);
    char time[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(time, sizeof time, "%.3f", json_number_value(json_object_get(result, "time")));
    return g_strdup_printf("%s %s points=%s/%s time=%s memory=%.0f", verdict_name(schema_verdict(result)), share,
                           earned, available, time, json_number_value(json_object_get(result, "memory")));
}

GPtrArray *result_cases(const json_t *result)
{
    GPtrArray *all = g_ptr_array_new();
    const json_t *groups = json_object_get(result, "groups");
    for (size_t g = 0; g < json_array_size(groups); g++) {
        const json_t *cases = json_object_get(json_array_get(groups, g), "cases");
        for (size_t c = 0; c < json_array_size(cases); c++)
            g_ptr_array_add(all, json_array_get(cases, c));
    }
    return all;
}

double result_slowest(const json_t *result)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    double slowest = 0;
    for (guint i = 0; i < cases->len; i++)
        slowest = MAX(slowest, json_number_value(json_object_get(json_object_get(cases->pdata[i], "meta"), "time")));
    return slowest;
}

json_t *result_case_names(const json_t *result)
{
    json_t *names = json_array();
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++)
        if (!json_is_true(json_object_get(cases->pdata[i], "skipped")))
            json_array_append_new(names, json_copy(json_object_get(cases->pdata[i], "name")));
    return names;
}

json_t *result_redact(const json_t *result)
{
    json_t *copy = schema_redact(SCHEMA_RUN, result);
    /* omegaUp's runners blame the contestant for a validator that does not compile, and quote its source. */
    const char *message = json_string_value(json_object_get(copy, "compile_error"));
    if (message && g_str_has_prefix(message, "validator:"))
        json_object_del(copy, "compile_error");
    return copy;
}
