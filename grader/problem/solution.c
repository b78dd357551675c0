/* One solution, and what is expected of it. */
#include "grader/problem/solution.h"

static void expectation_clear(void *data)
{
    g_free(((GroupExpectation *)data)->pattern);
}

Solution *solution_new(const char *name, const char *file, const char *language)
{
    Solution *solution = g_new(Solution, 1);
    *solution = (Solution){.name = g_strdup(name),
                           .file = g_strdup(file),
                           .language = g_strdup(language),
                           .verdicts = ANY_VERDICT,
                           .most = 1,
                           .by_group = g_array_new(FALSE, FALSE, sizeof(GroupExpectation))};
    g_array_set_clear_func(solution->by_group, expectation_clear);
    if (!language)
        solution_obstruct(solution, "No language has its extension.");
    return solution;
}

void solution_free(Solution *solution)
{
    g_free(solution->name);
    g_free(solution->file);
    g_free(solution->language);
    g_free(solution->obstacle);
    g_free(solution->expected);
    g_array_unref(solution->by_group);
    g_free(solution->unchecked);
    g_free(solution);
}

void solution_expect(Solution *solution, const char *expected, unsigned verdicts)
{
    g_free(solution->expected);
    solution->expected = g_strdup(expected);
    solution->verdicts = verdicts;
    solution->tolerated = 0;
    solution->partial = false;
}

void solution_obstruct(Solution *solution, const char *reason)
{
    g_free(solution->obstacle);
    solution->obstacle = g_strdup(reason);
}
