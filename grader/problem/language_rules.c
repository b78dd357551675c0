/* Reading, writing and applying a problem's rules for languages. */
#include "grader/problem/language_rules.h"

#include "grader/base/error.h"

void language_rules_clear(LanguageRules *rules)
{
    g_clear_pointer(&rules->python, g_free);
    g_clear_pointer(&rules->time_factors, json_decref);
}

LanguageRules language_rules_copy(const LanguageRules *rules)
{
    return (LanguageRules){g_strdup(rules->python), json_deep_copy(rules->time_factors)};
}

/* " .PY" is "py". */
static char *plain_word(const char *text)
{
    return g_strstrip(g_ascii_strdown(text + strspn(text, " ."), -1));
}

/* A number, or a text such as "2.5" or "3x"; 0 for anything else. */
static double factor_of(const json_t *value)
{
    if (!json_is_string(value))
        return json_number_value(value);
    char *end = NULL;
    double factor = g_ascii_strtod(json_string_value(value), &end);
    return !*end || g_ascii_strcasecmp(end, "x") == 0 ? factor : 0;
}

static bool read_factors(LanguageRules *rules, json_t *factors, const char *file, GError **error)
{
    if (!json_is_object(factors))
        return fail(error, ERROR_INVALID, "%s: time_factors must give each language a number, as in {py: 3, java: 2}.",
                    file);
    g_autoptr(json_t) read = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (factors, key, value) {
        g_autofree char *word = plain_word(key);
        double factor = factor_of(value);
        if (!(factor >= 1 && factor <= MAX_TIME_FACTOR))
            return fail(error, ERROR_INVALID, "%s: time_factors must give %.60s a number from 1 to %d, as in {py: 3}.",
                        file, key, MAX_TIME_FACTOR);
        if (json_object_get(read, word))
            return fail(error, ERROR_INVALID, "%s: time_factors has %.60s twice. Remove one of them.", file, word);
        json_object_set_new(read, word, json_plain_number(factor));
    }
    if (rules->time_factors)
        json_object_update(rules->time_factors, read);
    else if (json_object_size(read) > 0)
        rules->time_factors = g_steal_pointer(&read);
    return true;
}

bool language_rules_read(LanguageRules *rules, const json_t *mapping, const char *file, GError **error)
{
    const json_t *python = json_member(mapping, "python");
    if (python && !json_is_string(python))
        return fail(error, ERROR_INVALID, "%s: python must be one language's id, such as pypy3.", file);
    if (python) {
        g_free(rules->python);
        rules->python = plain_word(json_string_value(python));
    }
    json_t *factors = json_member(mapping, "time_factors");
    return !factors || read_factors(rules, factors, file, error);
}

json_t *language_rules_json(const LanguageRules *rules)
{
    if (!rules->python && !rules->time_factors)
        return NULL;
    return json_pack("{ss* so*}", "python", rules->python, "time_factors", json_deep_copy(rules->time_factors));
}

const char *language_rules_stand_in(const LanguageRules *rules, const char *language)
{
    bool is_python = g_strcmp0(language, "py3") == 0 || g_strcmp0(language, "py") == 0;
    return is_python && rules->python ? rules->python : language;
}

double language_rules_time_factor(const LanguageRules *rules, const char *id, const char *suffix)
{
    const json_t *factor = json_object_get(rules->time_factors, id) ?: json_object_get(rules->time_factors, suffix);
    return factor ? json_number_value(factor) : 1;
}
