/* What became of one case, to and from its JSON. */
#include "grader/score/outcome.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "grader/base/text.h"
#include "grader/score/schema.h"

void mismatch_clear(Mismatch *mismatch)
{
    g_free(mismatch->expected);
    g_free(mismatch->output);
    *mismatch = (Mismatch){0};
}

char *mismatch_text(const Mismatch *mismatch)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "line %" G_GINT64_FORMAT ", column %" G_GINT64_FORMAT ": ", mismatch->line, mismatch->column);
    if (mismatch->expected)
        g_string_append_printf(text, "expected \"%s\"", mismatch->expected);
    else
        g_string_append(text, "expected nothing more");
    if (mismatch->output)
        g_string_append_printf(text, ", but the output has \"%s\"", mismatch->output);
    else
        g_string_append(text, ", but the output ends");
    /* A mismatch may have come from a runner, which need not have spelled anything out. */
    g_autofree char *raw = g_string_free(text, FALSE);
    return text_visible(raw, -1);
}

void case_outcome_init(CaseOutcome *outcome)
{
    *outcome = (CaseOutcome){.verdict = VERDICT_JE};
    mpq_inits(outcome->score, outcome->surplus, NULL);
}

void case_outcome_clear(CaseOutcome *outcome)
{
    mpq_clears(outcome->score, outcome->surplus, NULL);
    mismatch_clear(&outcome->mismatch);
    g_free(outcome->message);
    g_free(outcome->errors);
    json_decref(outcome->shown);
}

void case_outcome_score(CaseOutcome *outcome, const mpq_t score)
{
    mpq_set(outcome->score, score);
    if (mpq_cmp_ui(score, 1, 1) > 0)
        mpq_set_ui(outcome->score, 1, 1);
    mpq_sub(outcome->surplus, score, outcome->score);
    outcome->verdict = verdict_of_score(outcome->score);
}

bool case_outcome_failed(const CaseOutcome *outcome)
{
    if (outcome->verdict == VERDICT_WA)
        return outcome->validator_meta.exit_status != ICPC_ACCEPTED;
    return outcome->verdict < VERDICT_WA;
}

char *signal_name(int number)
{
    const char *name = sigabbrev_np(number);
    return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("SIG%d", number);
}

static int signal_number(const char *name)
{
    for (int number = 1; name && number < NSIG; number++) {
        g_autofree char *known = signal_name(number);
        if (strcmp(name, known) == 0)
            return number;
    }
    return 0;
}

static json_t *seconds_json(gint64 microseconds)
{
    return json_plain_number((double)microseconds / G_USEC_PER_SEC);
}

static void set_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_text(text, -1));
}

json_t *meta_json(const Meta *meta)
{
    json_t *object =
        json_pack("{ss so so so sI sI}", "verdict", verdict_name(meta->verdict), "time", seconds_json(meta->time),
                  "sys_time", seconds_json(meta->sys_time), "wall_time", seconds_json(meta->wall_time), "memory",
                  (json_int_t)meta->memory, "output_size", (json_int_t)meta->output_size);
    if (meta->signal || meta->exit_status)
        json_object_set_new(object, "exit_status", json_integer(meta->signal ? -1 : meta->exit_status));
    g_autofree char *signal = meta->signal ? signal_name(meta->signal) : NULL;
    set_text(object, "signal", signal);
    set_text(object, "syscall", meta->syscall);
    return object;
}

static json_t *mismatch_json(const Mismatch *mismatch)
{
    json_t *object = json_pack("{sI sI}", "line", (json_int_t)mismatch->line, "column", (json_int_t)mismatch->column);
    set_text(object, "expected", mismatch->expected);
    set_text(object, "output", mismatch->output);
    return object;
}

json_t *case_outcome_json(const CaseOutcome *outcome, const char *name, const mpq_t points)
{
    g_auto(Fraction) earned;
    mpq_init(earned);
    mpq_add(earned, outcome->score, outcome->surplus);
    mpq_mul(earned, earned, points);
    json_t *object = json_pack("{ss so}", "verdict", verdict_name(outcome->verdict), "name", json_text(name, -1));
    schema_set_score(object, outcome->score);
    if (mpq_sgn(outcome->surplus) > 0)
        json_object_set_new(object, "surplus", fraction_exact_json(outcome->surplus));
    json_object_set_new(object, "contest_score", fraction_json(earned));
    json_object_set_new(object, "max_score", fraction_json(points));
    json_object_set_new(object, "meta", meta_json(&outcome->meta));
    if (outcome->has_validator_meta)
        json_object_set_new(object, "individual_meta",
                            json_pack("{so}", "validator", meta_json(&outcome->validator_meta)));
    if (outcome->skipped)
        json_object_set_new(object, "skipped", json_true());
    if (outcome->mismatch.line)
        json_object_set_new(object, "mismatch", mismatch_json(&outcome->mismatch));
    set_text(object, "message", outcome->message);
    set_text(object, "stderr", outcome->errors);
    if (outcome->shown)
        json_object_set_new(object, "shown", json_deep_copy(outcome->shown));
    return object;
}

static gint64 get_scaled(const json_t *object, const char *key, double scale)
{
    return llround(json_number_value(json_object_get(object, key)) * scale);
}

static const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static Meta meta_from_json(const json_t *object)
{
    Meta meta = {
        .verdict = get_text(object, "verdict") ? schema_verdict(object) : VERDICT_OK,
        .time = get_scaled(object, "time", G_USEC_PER_SEC),
        .sys_time = get_scaled(object, "sys_time", G_USEC_PER_SEC),
        .wall_time = get_scaled(object, "wall_time", G_USEC_PER_SEC),
        .memory = get_scaled(object, "memory", 1),
        .output_size = get_scaled(object, "output_size", 1),
        .exit_status = (int)get_scaled(object, "exit_status", 1),
        .signal = signal_number(get_text(object, "signal")),
    };
    g_strlcpy(meta.syscall, get_text(object, "syscall") ?: "", sizeof meta.syscall);
    return meta;
}

Mismatch mismatch_from_json(const json_t *object)
{
    return (Mismatch){get_scaled(object, "line", 1), get_scaled(object, "column", 1),
                      g_strdup(get_text(object, "expected")), g_strdup(get_text(object, "output"))};
}

void case_outcome_from_json(CaseOutcome *outcome, const json_t *part)
{
    const json_t *validator = json_object_get(json_object_get(part, "individual_meta"), "validator");
    outcome->verdict = schema_verdict(part);
    schema_score(part, outcome->score);
    if (!fraction_from_json(outcome->surplus, json_object_get(part, "surplus")) || mpq_sgn(outcome->surplus) < 0)
        mpq_set_ui(outcome->surplus, 0, 1);
    outcome->skipped = json_is_true(json_object_get(part, "skipped"));
    outcome->meta = meta_from_json(json_object_get(part, "meta"));
    outcome->has_validator_meta = validator != NULL;
    outcome->validator_meta = meta_from_json(validator);
    outcome->mismatch = mismatch_from_json(json_object_get(part, "mismatch"));
    outcome->message = g_strdup(get_text(part, "message"));
    outcome->errors = g_strdup(get_text(part, "stderr"));
    outcome->shown = json_deep_copy(json_object_get(part, "shown"));
}
