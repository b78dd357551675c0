/* One input validator, and its arguments for a case. */
#include "grader/problem/input_validator.h"

InputValidator *input_validator_add(Package *package, InputConvention convention, const char *name,
                                    const char *language)
{
    InputValidator *validator = g_new(InputValidator, 1);
    *validator = (InputValidator){convention, g_strdup(name), g_strdup(language)};
    g_ptr_array_add(package->input_validators, validator);
    return validator;
}

void input_validator_free(void *data)
{
    InputValidator *validator = data;
    g_free(validator->name);
    g_free(validator->language);
    g_free(validator->obstacle);
    g_free(validator);
}

/* ICPC names a validator with or without its extension: as a key, or in the legacy format under `name`. */
static GStrv icpc_arguments(const InputValidator *validator, const json_t *stated)
{
    const char *base = base_name(validator->name);
    g_autofree char *stem = g_strndup(base, strcspn(base, "."));
    const char *name = json_string_value(json_member(stated, "name"));
    if (!name)
        return yaml_words(json_object_get(stated, base) ?: json_object_get(stated, stem));
    bool is_named = g_str_equal(name, base) || g_str_equal(name, stem);
    return yaml_words(is_named ? json_member(stated, "flags") : NULL);
}

GStrv input_validator_arguments(const InputValidator *validator, const json_t *stated)
{
    if (!json_is_object(stated))
        return yaml_words(stated);
    if (validator->convention == INPUT_ICPC)
        return icpc_arguments(validator, stated);
    const json_t *own = json_object_get(stated, validator->name);
    return own ? yaml_words(own) : NULL;
}
