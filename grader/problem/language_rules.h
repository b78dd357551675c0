/* What a problem or a contest says of languages: which one runs Python 3, and which get more time. */
#pragma once

#include "grader/base/json.h"

/* Holds the rules in a package of any format. */
#define LANGUAGE_RULES_FILE "gradefs.yaml"

#define MAX_TIME_FACTOR 100

typedef struct {
    char *python;         /* the id of the language that stands in for py3; or NULL */
    json_t *time_factors; /* from a language's id or usual extension to a number; or NULL */
} LanguageRules;

void language_rules_clear(LanguageRules *rules);
LanguageRules language_rules_copy(const LanguageRules *rules);

/* Lays `python` and `time_factors` of a YAML mapping over the rules. `file` is for the message. */
bool language_rules_read(LanguageRules *rules, const json_t *mapping, const char *file, GError **error);

/* Such a mapping, new; NULL if there are no rules. */
json_t *language_rules_json(const LanguageRules *rules);

/* The id of the language that compiles and runs a submission in `language`. Borrowed. */
const char *language_rules_stand_in(const LanguageRules *rules, const char *language);

/* What the time limit is multiplied by for the language with this id and usual extension. */
double language_rules_time_factor(const LanguageRules *rules, const char *id, const char *suffix);
