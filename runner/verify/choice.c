/* The problem as verify runs it: the chosen cases and limit, and with identical cases marked. */
#include <fnmatch.h>

#include "grader/base/error.h"
#include "grader/base/hasher.h"
#include "runner/verify/verify.h"

/* A pattern matches a case, its group, or the start of its name up to a dot. Slashes stand for dots. */
static bool is_named(const char *pattern, const Plan *plan, size_t index)
{
    const PlanCase *planned = &plan->cases[index];
    g_autofree char *dotted = g_strdelimit(g_strdup(pattern), "/", '.');
    return check_names_case(dotted, planned->name) || fnmatch(dotted, plan->groups[planned->group].name, 0) == 0;
}

static bool choose_cases(Problem *problem, GStrv patterns, GError **error)
{
    const Plan *plan = &problem->plan;
    g_autofree bool *chosen = g_new0(bool, plan->case_count);
    for (; *patterns; patterns++) {
        bool found = false;
        for (size_t i = 0; i < plan->case_count; i++)
            if (is_named(*patterns, plan, i))
                found = chosen[i] = true;
        if (!found)
            return fail(error, ERROR_INVALID, "no case or group matches \"%s\". Name one such as %s.", *patterns,
                        plan->cases[0].name);
    }
    problem_narrow(problem, chosen);
    return true;
}

Problem *verification_problem(const Verification *verification, GError **error)
{
    const VerifyChoice *choice = verification->choice;
    g_autoptr(Problem) problem = problem_open(verification->problem->folder, error);
    if (!problem)
        return NULL;
    problem->limits.time = choice->time_limit ?: problem->limits.time;
    if (choice->cases && !choose_cases(problem, choice->cases, error))
        return NULL;
    return g_steal_pointer(&problem);
}

/* All that a run of the case and its checker depend on. */
static char *hash_case(const Problem *problem, size_t index, GError **error)
{
    const PlanCase *planned = &problem->plan.cases[index];
    g_autoptr(Hasher) hasher = hasher_new();
    g_autofree char *scores = g_strdup_printf("%a %a", planned->full_score, planned->max_score);
    hasher_add_text(hasher, scores);
    for (GStrv flag = planned->flags; flag && *flag; flag++)
        hasher_add_text(hasher, *flag);
    g_autofree char *input = problem_case_path(problem, index, ".in");
    g_autofree char *output = problem_case_path(problem, index, ".out");
    if (!hasher_add_file(hasher, input, error) || !hasher_add_file(hasher, output, error))
        return NULL;
    return hasher_finish(hasher);
}

bool verification_mark_twins(Problem *problem, GError **error)
{
    /* omegaUp's programs are told the case's name, and a setup has more than the two files. */
    if (problem->validator.kind == VALIDATOR_CUSTOM || problem->interactive || problem->setups)
        return true;
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < problem->plan.case_count; i++) {
        char *hash = hash_case(problem, i, error);
        if (!hash)
            return false;
        PlanCase *planned = &problem->plan.cases[i];
        const PlanCase *twin = g_hash_table_lookup(latest, hash);
        planned->twin_distance = twin ? (size_t)(planned - twin) : 0;
        g_hash_table_insert(latest, hash, planned);
    }
    return true;
}
