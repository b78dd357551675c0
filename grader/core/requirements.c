/* Stating a run's requirements, and matching a runner against them. */
#include "grader/core/requirements.h"

#include "grader/core/internal.h"
#include "grader/files/survey.h"
#include "grader/store/projects.h"

/* As runners' lists have it. No runner is waited for if the grader has never heard of it: the first one reports JE. */
static void add_language(GString *words, Core *core, const Run *run, const char *given)
{
    g_autofree char *word = g_ascii_strdown(given, -1);
    const char *language = g_hash_table_lookup(core->extensions, word);
    if (language && !g_str_equal(language, run->language))
        g_string_append_printf(words, " %s", language);
}

static bool needs_make(Core *core, const Run *run, const Problem *problem)
{
    if (survey_problem_runs_make(problem))
        return true;
    return run->file_count && store_project(db_of(core, run->id), run->id).needs_make;
}

const char *requirements_of(Core *core, const Run *run, const Problem *problem)
{
    g_autoptr(GString) words = g_string_new(run->language);
    const char *stand_in = language_rules_stand_in(&problem->language_rules, run->language);
    if (!g_str_equal(stand_in, run->language))
        g_string_append_printf(words, " %s", stand_in);
    if (validator_is_program(problem->validator.kind))
        add_language(words, core, run, problem->validator.language);
    for (char **language = problem->own_languages; *language; language++)
        add_language(words, core, run, *language);
    for (char **feature = problem->needs; *feature; feature++)
        g_string_append_printf(words, " %c%s", FEATURE_MARK, *feature);
    if (run->file_count)
        g_string_append_printf(words, " %c%s", FEATURE_MARK, FEATURE_PROJECT);
    if (needs_make(core, run, problem))
        g_string_append_printf(words, " %c%s", FEATURE_MARK, FEATURE_MAKE);
    return g_intern_string(g_strchug(words->str));
}

const char *requirement_name(const char *requirement)
{
    return *requirement == FEATURE_MARK ? requirement + 1 : requirement;
}

/* One of omegaUp's runners lists no languages, but would fail a run in any of these. */
static bool takes_language(const Runner *runner, const char *id)
{
    static const char *const BEYOND_OMEGAUP[] = {"c17-gcc", "cpp23-gcc", "pypy3", "scala", "ml",   "d", "f90",
                                                 "ts",      "php",       "pl",    "r",     "bash", NULL};
    if (runner->languages)
        return g_strv_contains((const char *const *)runner->languages, id);
    return !runner->omegaup || !g_strv_contains(BEYOND_OMEGAUP, id);
}

bool runner_meets(const Runner *runner, const char *requirement)
{
    static const Runner ANYONE = {0};
    if (!runner)
        runner = &ANYONE;
    if (*requirement != FEATURE_MARK)
        return takes_language(runner, requirement);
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
