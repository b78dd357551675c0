/* Opening a package to verify. */
#include "runner/verify/verify.h"

#include <fnmatch.h>

#include "grader/base/error.h"
#include "grader/problem/collection.h"
#include "runner/prepare/prepare.h"

static char *problem_name(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return package_alias(base_name(whole)) ?: g_strdup(base_name(whole));
}

static char *compare_weights(const Solutions *solutions, const Plan *plan)
{
    g_auto(Fraction) total;
    mpq_init(total);
    for (size_t i = 0; i < plan->case_count; i++)
        mpq_add(total, total, plan->cases[i].weight);
    if (!solutions->has_total_weight || mpq_equal(total, solutions->total_weight))
        return NULL;
    g_autofree char *have = fraction_decimal(total), *want = fraction_decimal(solutions->total_weight);
    return g_strdup_printf("The weights add up to %s, but max_score in tests/tests.json is %s.", have, want);
}

static Solutions *read_solutions(const Package *package, const char *path, GError **error)
{
    g_autoptr(Solutions) solutions = solutions_read(package, error);
    if (solutions && solutions->list->len > 0)
        return g_steal_pointer(&solutions);
    if (solutions && package->manifest->exercise)
        fail(error, ERROR_INVALID,
             "there is no solution to check. Save yours as solutions/solution.py (in any language), or in a folder "
             "solutions/solution/.");
    else if (solutions)
        fail(error, ERROR_INVALID,
             "there are no solutions to check. List some in tests/tests.json, or put one in submissions/accepted/.");
    prepare_label_error(error, path);
    return NULL;
}

/* A pattern matches a solution's name, its path in the package, its last component or its folder. */
static bool is_named(const char *pattern, const Solution *solution)
{
    if (fnmatch(pattern, solution->name, FNM_LEADING_DIR) == 0 ||
        fnmatch(pattern, solution->file, FNM_LEADING_DIR) == 0)
        return true;
    return fnmatch(pattern, base_name(solution->name), 0) == 0;
}

static bool choose_solutions(Verification *self, GError **error)
{
    const GPtrArray *all = self->solutions->list;
    GStrv patterns = self->choice->solutions;
    g_autofree bool *chosen = g_new0(bool, all->len);
    for (GStrv pattern = patterns; pattern && *pattern; pattern++) {
        bool found = false;
        for (guint i = 0; i < all->len; i++)
            if (is_named(*pattern, all->pdata[i]))
                found = chosen[i] = true;
        if (!found)
            return fail(error, ERROR_INVALID, "no solution matches \"%s\". Name one of its own, such as %s.", *pattern,
                        ((const Solution *)all->pdata[0])->name);
    }
    self->checks = g_new0(SolutionCheck, all->len);
    for (guint i = 0; i < all->len; i++)
        if (!patterns || chosen[i])
            self->checks[self->count++].solution = all->pdata[i];
    return true;
}

static void input_check_clear(void *data)
{
    InputCheck *check = data;
    g_free(check->name);
    g_free(check->note);
}

static bool prepare(Verification *self, const char *path, const char *store, GError **error)
{
    Package *package = self->package;
    if (self->choice->time_limit && package->derives_time) {
        package->manifest->limits.time = self->choice->time_limit;
        package->derives_time = false;
    }
    self->problem = prepare_package(package, path, self->languages, store, error);
    if (!self->problem)
        return false;
    self->weight_mismatch = compare_weights(self->solutions, &self->problem->plan);
    Problem *chosen = verification_problem(self, error);
    if (!chosen) {
        prepare_label_error(error, path);
        return false;
    }
    problem_unref(self->problem);
    self->problem = chosen;
    return true;
}

Verification *verification_open(const char *path, const VerifyChoice *choice, const Settings *settings,
                                const Languages *languages, GError **error)
{
    g_autoptr(Verification) self = g_new0(Verification, 1);
    g_autofree char *store = prepare_cache_store(settings);
    self->name = problem_name(path);
    self->languages = languages;
    self->choice = choice;
    self->inputs = g_array_new(FALSE, FALSE, sizeof(InputCheck));
    g_array_set_clear_func(self->inputs, input_check_clear);
    self->package = prepare_open(path, path, settings, languages, store, error);
    if (!self->package)
        return NULL;
    self->solutions = read_solutions(self->package, path, error);
    if (!self->solutions)
        return NULL;
    if (!choose_solutions(self, error)) {
        prepare_label_error(error, path);
        return NULL;
    }
    solutions_give_validator(self->solutions, self->package);
    return prepare(self, path, store, error) ? g_steal_pointer(&self) : NULL;
}

void verification_free(Verification *verification)
{
    for (size_t i = 0; i < verification->count; i++) {
        json_decref(verification->checks[i].result);
        g_free(verification->checks[i].note);
    }
    g_free(verification->checks);
    g_clear_pointer(&verification->solutions, solutions_free);
    g_clear_pointer(&verification->problem, problem_unref);
    g_clear_pointer(&verification->package, package_free);
    g_array_unref(verification->inputs);
    g_free(verification->weight_mismatch);
    g_free(verification->name);
    g_free(verification);
}
