/* The members of details.json as tables, and the three walks over them. */
#include "grader/score/schema.h"

#include <math.h>
#include <string.h>

#include "grader/base/error.h"

typedef enum {
    KIND_VERDICT,
    KIND_SCORE,
    KIND_EXACT_SCORE,
    KIND_POINTS,
    KIND_SECONDS,
    KIND_COUNT,
    KIND_STATUS,
    KIND_TEXT,
    KIND_FLAG,
    KIND_OBJECT,
    KIND_LIST, /* of objects */
    KIND_MAP,  /* of objects, under any keys */
} Kind;

enum {
    REQUIRED = 1 << 0,
    ALWAYS = 1 << 1, /* omegaUp always writes it */
    SECRET = 1 << 2, /* it may hold test data */
    MARK = 1 << 3,   /* of a case: it says no more than the verdict does, so even a hidden case shows it */
};

struct SchemaMember {
    const char *key;
    Kind kind;
    unsigned flags;
    const SchemaMember *inner;
};

static const SchemaMember META[] = {
    {"verdict", KIND_VERDICT, ALWAYS},
    {"time", KIND_SECONDS, ALWAYS},
    {"sys_time", KIND_SECONDS, ALWAYS},
    {"wall_time", KIND_SECONDS, ALWAYS},
    {"memory", KIND_COUNT, ALWAYS},
    {"output_size", KIND_COUNT, ALWAYS},
    {"exit_status", KIND_STATUS},
    {"signal", KIND_TEXT},
    {"syscall", KIND_TEXT},
    {NULL},
};

static const SchemaMember MISMATCH[] = {
    {"line", KIND_COUNT}, {"column", KIND_COUNT}, {"expected", KIND_TEXT}, {"output", KIND_TEXT}, {NULL},
};

static const SchemaMember EXCERPT[] = {
    {"line", KIND_COUNT},      {"before", KIND_TEXT},    {"after", KIND_TEXT},
    {"cut_before", KIND_FLAG}, {"cut_after", KIND_FLAG}, {NULL},
};

static const SchemaMember SHOWN[] = {
    {"arguments", KIND_TEXT},
    {"files", KIND_TEXT},
    {"input", KIND_OBJECT, 0, EXCERPT},
    {"file", KIND_TEXT},
    {"expected", KIND_OBJECT, 0, EXCERPT},
    {"output", KIND_OBJECT, 0, EXCERPT},
    {"marked", KIND_FLAG},
    {NULL},
};

static const SchemaMember CASE[] = {
    {"verdict", KIND_VERDICT, REQUIRED | MARK},
    {"name", KIND_TEXT, REQUIRED | MARK},
    {"hidden", KIND_FLAG, MARK},
    {"score", KIND_SCORE, ALWAYS | MARK},
    {"score_exact", KIND_EXACT_SCORE, MARK},
    {"surplus", KIND_TEXT},
    {"contest_score", KIND_POINTS, ALWAYS | MARK},
    {"max_score", KIND_POINTS, ALWAYS | MARK},
    {"meta", KIND_OBJECT, ALWAYS, META},
    {"individual_meta", KIND_MAP, 0, META},
    {"skipped", KIND_FLAG},
    {"mismatch", KIND_OBJECT, SECRET, MISMATCH},
    {"message", KIND_TEXT, SECRET},
    {"stderr", KIND_TEXT, SECRET},
    {"shown", KIND_OBJECT, SECRET, SHOWN},
    {NULL},
};

static const SchemaMember GROUP[] = {
    {"group", KIND_TEXT, REQUIRED},         {"verdict", KIND_VERDICT},
    {"score", KIND_SCORE, ALWAYS},          {"score_exact", KIND_EXACT_SCORE},
    {"contest_score", KIND_POINTS, ALWAYS}, {"max_score", KIND_POINTS, ALWAYS},
    {"cases", KIND_LIST, ALWAYS, CASE},     {NULL},
};

/* The jury's, which the grader lays over what a runner sent. */
static const SchemaMember OVERRIDE[] = {
    {"reason", KIND_TEXT}, {"by", KIND_TEXT, SECRET}, {"judged", KIND_VERDICT}, {NULL}};

static const SchemaMember RUN[] = {
    {"verdict", KIND_VERDICT, REQUIRED},
    {"score", KIND_SCORE, ALWAYS},
    {"score_exact", KIND_EXACT_SCORE},
    {"contest_score", KIND_POINTS, ALWAYS},
    {"max_score", KIND_POINTS, ALWAYS},
    {"score_mode", KIND_TEXT},
    {"time", KIND_SECONDS, ALWAYS},
    {"wall_time", KIND_SECONDS, ALWAYS},
    {"memory", KIND_COUNT, ALWAYS},
    {"judged_by", KIND_TEXT},
    {"judge_error", KIND_TEXT, SECRET},
    {"compile_error", KIND_TEXT},
    {"source_note", KIND_TEXT},
    {"program_fault", KIND_TEXT},
    {"compile_meta", KIND_MAP, ALWAYS, META},
    {"groups", KIND_LIST, ALWAYS, GROUP},
    {"override", KIND_OBJECT, 0, OVERRIDE},
    {"ignored", KIND_TEXT},
    {NULL},
};

const SchemaMember *const SCHEMA_RUN = RUN, *const SCHEMA_CASE = CASE;

Verdict schema_verdict(const json_t *object)
{
    Verdict verdict;
    return verdict_parse(json_string_value(json_object_get(object, "verdict")), &verdict) ? verdict : VERDICT_JE;
}

void schema_score(const json_t *object, mpq_t score)
{
    if (!fraction_from_json(score, json_object_get(object, "score_exact")))
        fraction_snap(score, json_number_value(json_object_get(object, "score")));
}

void schema_set_score(json_t *object, const mpq_t score)
{
    json_object_set_new(object, "score", fraction_json(score));
    json_object_set_new(object, "score_exact", fraction_exact_json(score));
}

static bool is_between(const json_t *value, double least, double most)
{
    return json_is_number(value) && json_number_value(value) >= least && json_number_value(value) <= most;
}

static bool is_whole(const json_t *value, double least, double most)
{
    return is_between(value, least, most) && json_number_value(value) == trunc(json_number_value(value));
}

static bool is_verdict(const json_t *value)
{
    Verdict verdict;
    return verdict_parse(json_string_value(value), &verdict) &&
           json_string_length(value) == strlen(verdict_name(verdict));
}

/* `object` already holds its score, if it has one. */
static bool is_exact_score(const json_t *value, const json_t *object)
{
    g_auto(Fraction) exact;
    mpq_init(exact);
    if (!json_is_string(value) || !fraction_from_json(exact, value) || mpq_sgn(exact) < 0 ||
        mpq_cmp_ui(exact, 1, 1) > 0)
        return false;
    const json_t *score = json_object_get(object, "score");
    return score && fabs(json_number_value(score) - mpq_get_d(exact)) <= 1e-6;
}

/* NULL if the value suits the kind, or else what it must be. */
static const char *unmet_need(Kind kind, const json_t *value, const json_t *object)
{
    switch (kind) {
    case KIND_VERDICT:
        return is_verdict(value) ? NULL : "one of AC, PA, WA, OLE, TLE, RTE, MLE, VE, RFE, CE and JE";
    case KIND_SCORE:
        return is_between(value, 0, 1) ? NULL : "a number from 0 to 1";
    case KIND_EXACT_SCORE:
        return is_exact_score(value, object) ? NULL : "a text such as \"1/3\" that agrees with \"score\"";
    case KIND_POINTS:
        return is_between(value, -1e308, 1e308) ? NULL : "a number";
    case KIND_SECONDS:
        return is_between(value, 0, 1e9) ? NULL : "a number of seconds, 0 or more";
    case KIND_COUNT:
        return is_whole(value, 0, 1e15) ? NULL : "a whole number, 0 or more";
    case KIND_STATUS:
        return is_whole(value, G_MININT, G_MAXINT) ? NULL : "a whole number";
    case KIND_TEXT:
        return json_is_string(value) ? NULL : "a text";
    case KIND_FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case KIND_LIST:
        return json_is_array(value) ? NULL : "a list";
    default:
        return json_is_object(value) ? NULL : "an object";
    }
}

static bool is_known(const SchemaMember *schema, const char *key)
{
    while (schema->key && g_ascii_strcasecmp(schema->key, key) != 0)
        schema++;
    return schema->key != NULL;
}

static json_t *check_object(const SchemaMember *schema, const json_t *object, GError **error);

static json_t *check_item(const SchemaMember *member, const json_t *item, GError **error)
{
    if (json_is_object(item))
        return check_object(member->inner, item, error);
    fail(error, ERROR_INVALID, "each item of \"%s\" must be an object", member->key);
    return NULL;
}

static json_t *check_list(const SchemaMember *member, const json_t *list, GError **error)
{
    g_autoptr(json_t) checked = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_array_append_new(checked, check_item(member, json_array_get(list, i), error)) != 0) {
            g_prefix_error(error, "in %s[%zu], ", member->key, i);
            return NULL;
        }
    }
    return g_steal_pointer(&checked);
}

static json_t *check_map(const SchemaMember *member, json_t *map, GError **error)
{
    g_autoptr(json_t) checked = json_object();
    const char *key;
    json_t *item;
    json_object_foreach (map, key, item) {
        if (json_object_set_new(checked, key, check_item(member, item, error)) != 0) {
            g_prefix_error(error, "in %s, ", member->key);
            return NULL;
        }
    }
    return g_steal_pointer(&checked);
}

static json_t *check_member(const SchemaMember *member, json_t *value, const json_t *checked, GError **error)
{
    const char *need = unmet_need(member->kind, value, checked);
    if (need) {
        fail(error, ERROR_INVALID, "\"%s\" must be %s", member->key, need);
        return NULL;
    }
    if (member->kind == KIND_LIST && member->inner)
        return check_list(member, value, error);
    if (member->kind == KIND_MAP && member->inner)
        return check_map(member, value, error);
    if (member->inner)
        return check_object(member->inner, value, error);
    return json_is_real(value) ? json_plain_number(json_real_value(value)) : json_incref(value);
}

/* Go writes a verdict that was never set, as in the meta of a case that did not run, as "". */
static bool is_unset(const SchemaMember *member, const json_t *value)
{
    return !value || (member->kind == KIND_VERDICT && json_is_string(value) && json_string_length(value) == 0);
}

static json_t *check_object(const SchemaMember *schema, const json_t *object, GError **error)
{
    g_autoptr(json_t) checked = json_object();
    for (const SchemaMember *member = schema; member->key; member++) {
        json_t *value = json_member(object, member->key);
        if (!is_unset(member, value)) {
            if (json_object_set_new(checked, member->key, check_member(member, value, checked, error)) != 0)
                return NULL;
        } else if (member->flags & REQUIRED) {
            fail(error, ERROR_INVALID, "\"%s\" is missing", member->key);
            return NULL;
        }
    }
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!is_known(schema, key))
            json_object_set(checked, key, value);
    }
    return g_steal_pointer(&checked);
}

json_t *schema_check(const SchemaMember *schema, const json_t *object, const char *what, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *checked = check_object(schema, object, &cause);
    if (!checked)
        fail(error, ERROR_INVALID, "%s is not valid: %s.", what, cause->message);
    return checked;
}

static json_t *empty_value(Kind kind)
{
    if (kind == KIND_LIST || kind == KIND_MAP)
        return json_null();
    if (kind == KIND_VERDICT)
        return json_string(verdict_name(VERDICT_OK));
    return kind == KIND_OBJECT ? json_object() : json_integer(0);
}

void schema_complete(const SchemaMember *schema, json_t *object)
{
    for (const SchemaMember *member = schema; member->key; member++) {
        if ((member->flags & ALWAYS) && !json_object_get(object, member->key))
            json_object_set_new(object, member->key, empty_value(member->kind));
        json_t *value = member->inner ? json_object_get(object, member->key) : NULL;
        if (member->kind == KIND_OBJECT && json_is_object(value))
            schema_complete(member->inner, value);
        for (size_t i = 0; i < json_array_size(value); i++)
            schema_complete(member->inner, json_array_get(value, i));
        for (void *at = json_object_iter(value); at && member->kind == KIND_MAP; at = json_object_iter_next(value, at))
            schema_complete(member->inner, json_object_iter_value(at));
    }
}

static json_t *redact_member(const SchemaMember *member, json_t *value)
{
    if (!member->inner || json_is_null(value))
        return json_copy(value);
    if (member->kind == KIND_OBJECT)
        return schema_redact(member->inner, value);
    json_t *copy = member->kind == KIND_LIST ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, schema_redact(member->inner, json_array_get(value, i)));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_object_set_new(copy, json_object_iter_key(at), schema_redact(member->inner, json_object_iter_value(at)));
    return copy;
}

/* Only an exercise's cases say whether they are hidden. */
static bool submitter_sees(const SchemaMember *schema, const SchemaMember *member, const json_t *object)
{
    const json_t *hidden = schema == CASE ? json_object_get(object, "hidden") : NULL;
    if (json_is_true(hidden))
        return member->flags & MARK;
    return json_is_false(hidden) || !(member->flags & SECRET);
}

json_t *schema_redact(const SchemaMember *schema, const json_t *object)
{
    json_t *copy = json_object();
    for (const SchemaMember *member = schema; member->key; member++) {
        json_t *value = json_object_get(object, member->key);
        if (value && submitter_sees(schema, member, object))
            json_object_set_new(copy, member->key, redact_member(member, value));
    }
    return copy;
}
