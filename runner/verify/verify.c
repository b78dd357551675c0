/* Opening a package to verify, and grading its solutions. */
#include "runner/verify/verify.h"

#include "grader/base/error.h"
#include "runner/judge/pool.h"
#include "runner/prepare/prepare.h"

typedef struct {
    const Verification *verification;
    void (*step)(void *data);
    void *data;
} Grading;

static char *problem_name(const char *path)
{
    static const char *const SUFFIXES[] = {".zip", ".tar.gz", ".tgz", ".tar", NULL};
    g_autofree char *whole = g_canonicalize_filename(path, NULL), *lower = g_ascii_strdown(base_name(whole), -1);
    size_t length = strlen(lower);
    for (const char *const *suffix = SUFFIXES; *suffix; suffix++)
        if (g_str_has_suffix(lower, *suffix))
            length -= strlen(*suffix);
    return g_strndup(base_name(whole), length);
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
    if (solutions)
        fail(error, ERROR_INVALID,
             "there are no solutions to check. List some in tests/tests.json, or put one in submissions/accepted/.");
    prepare_label_error(error, path);
    return NULL;
}

Verification *verification_open(const char *path, const Settings *settings, const Languages *languages, GError **error)
{
    g_autoptr(Verification) self = g_new0(Verification, 1);
    g_autofree char *store = prepare_cache_store(settings);
    self->name = problem_name(path);
    self->languages = languages;
    if (!(self->package = prepare_open(path, path, settings, languages, store, error)) ||
        !(self->solutions = read_solutions(self->package, path, error)) ||
        !(self->problem = prepare_package(self->package, path, languages, store, error)))
        return NULL;
    self->count = self->solutions->list->len;
    self->checks = g_new0(Check, self->count);
    for (size_t i = 0; i < self->count; i++)
        self->checks[i].solution = self->solutions->list->pdata[i];
    self->weight_mismatch = compare_weights(self->solutions, &self->problem->plan);
    return g_steal_pointer(&self);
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
    g_free(verification->weight_mismatch);
    g_free(verification->name);
    g_free(verification);
}

static void on_outcome(void *check, const Outcome *outcome, void *data)
{
    Grading *grading = data;
    check_settle(check, outcome->result, grading->verification->problem);
    grading->step(grading->data);
}

/* Sets the job's language and returns its source; or notes why the solution is skipped. */
static GBytes *take_source(const Verification *verification, Check *check, Job *job)
{
    const Solution *solution = check->solution;
    if (solution->obstacle) {
        check->note = g_strdup(solution->obstacle);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    const Language *language = languages_find(verification->languages, solution->language, &cause);
    GBytes *source = language ? package_read_program(verification->package, solution->file, &cause) : NULL;
    if (source)
        job->language = language->id;
    else
        check->note = g_strdup(cause->message);
    return source;
}

bool verification_run(Verification *verification, void (*step)(void *data), void *data, GError **error)
{
    Grading grading = {verification, step, data};
    g_autoptr(Pool) pool =
        pool_new(verification->package->settings, verification->languages, on_outcome, &grading, error);
    if (!pool)
        return false;
    g_auto(Fraction) one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    for (size_t i = 0; i < verification->count; i++) {
        Job job = {.problem = verification->problem, .max_score = one};
        g_autoptr(GBytes) source = job.source = take_source(verification, &verification->checks[i], &job);
        if (source)
            pool_add(pool, &job, &verification->checks[i]);
        else
            step(data);
    }
    pool_finish(pool);
    return true;
}
