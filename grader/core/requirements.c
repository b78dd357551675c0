/* Stating a run's requirements, and matching a runner against them. */
#include "grader/core/requirements.h"

#include "grader/core/internal.h"

/* As runners' lists have it. No runner is waited for if the grader has never heard of it: the first one reports JE. */
static const char *validator_language(Core *core, const Problem *problem)
{
    if (!validator_is_program(problem->validator.kind))
        return NULL;
    g_autofree char *word = g_ascii_strdown(problem->validator.language, -1);
    return g_hash_table_lookup(core->extensions, word);
}

const char *requirements_of(Core *core, const char *language, const Problem *problem)
{
    g_autoptr(GString) words = g_string_new(language);
    const char *validator = validator_language(core, problem);
    if (validator && !g_str_equal(validator, language))
        g_string_append_printf(words, " %s", validator);
    for (char **feature = problem->needs; *feature; feature++)
        g_string_append_printf(words, " %c%s", FEATURE_MARK, *feature);
    return g_intern_string(words->str);
}

const char *requirement_name(const char *requirement)
{
    return *requirement == FEATURE_MARK ? requirement + 1 : requirement;
}

bool runner_meets(const Runner *runner, const char *requirement)
{
    static const Runner ANYONE = {0};
    if (!runner)
        runner = &ANYONE;
    if (*requirement != FEATURE_MARK)
        return !runner->languages || g_strv_contains((const char *const *)runner->languages, requirement);
    if (g_str_equal(requirement, runner->omegaup ? REQUIRES_OMEGAUP : REQUIRES_GRADEFS))
        return true;
    return runner->features && g_strv_contains((const char *const *)runner->features, requirement_name(requirement));
}

bool runner_meets_all(const Runner *runner, char *const *requirements)
{
    for (; *requirements; requirements++)
        if (!runner_meets(runner, *requirements))
            return false;
    return true;
}
