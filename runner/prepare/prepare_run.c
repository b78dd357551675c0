/* Generating missing outputs, and deriving a time limit. */
#include "runner/prepare/prepare_run.h"

#include <math.h>

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/unpack.h"
#include "runner/judge/pool.h"
#include "runner/prepare/exercise_outputs.h"
#include "runner/prepare/solution_job.h"

/* The reference solution only has to finish: whether it is fast enough is for `verify` to say. */
#define GENERATING_SLACK 10

/* What an accepted solution may take on one case while there is no limit yet. */
#define TIMING_LIMIT ((gint64)30 * G_USEC_PER_SEC)

bool prepare_lacks_outputs(const Package *package)
{
    for (guint i = 0; package->reference && i < package->manifest->cases->len; i++)
        if (!((const Case *)package->manifest->cases->pdata[i])->output)
            return true;
    return false;
}

/* The staged files, with this suffix, of the cases that have no output. */
static GStrv lacking_paths(const Package *package, const Stage *stage, const char *suffix)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (guint i = 0; i < package->manifest->cases->len; i++) {
        const Case *item = package->manifest->cases->pdata[i];
        g_autofree char *path = g_strconcat(stage->path, "/cases/", item->name, suffix, NULL);
        if (!item->output)
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

static bool tidy_output(const Package *package, const Stage *stage, const char *path, gint64 *total, GError **error)
{
    GBytes *raw = file_read(path, package->settings->max_package, error);
    g_autoptr(GBytes) content = raw ? normalise(raw, package->normalisation) : NULL;
    if (!content)
        return false;
    *total += (gint64)g_bytes_get_size(content);
    if (*total > package->settings->max_package)
        return unpack_fail_too_big(package->settings, error);
    return stage_write(stage, path + strlen(stage->path), content, error);
}

static bool generate(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    if (package->manifest->exercise)
        return exercise_make_outputs(package, languages, stage, error);
    const Language *language = languages_find(languages, package_language(package, package->reference), error);
    if (!language)
        return false;
    g_autoptr(GBytes) source = package_read(package, package->reference, MAX_PROGRAM_FILE, error);
    if (!source)
        return false;
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    Limits limits = package->manifest->limits;
    limits.time *= GENERATING_SLACK;
    limits.output = MIN(limits.output, package->settings->max_package);
    g_autoptr(Program) program = judge_load_reference(judge, language->id, source, &limits, error);
    if (!program)
        return false;
    g_auto(GStrv) inputs = lacking_paths(package, stage, ".in"), outputs = lacking_paths(package, stage, ".out");
    gint64 total = 0;
    for (size_t i = 0; inputs[i]; i++) /* one at a time, so that max_package stops it before the disk is full */
        if (!judge_generate(judge, program, inputs[i], outputs[i], error) ||
            !tidy_output(package, stage, outputs[i], &total, error))
            return false;
    return true;
}

bool prepare_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    if (generate(package, languages, stage, error))
        return true;
    g_prefix_error(error, "%s cannot generate the missing .out files. ", package->reference);
    return false;
}

bool prepare_can_time(const Solution *solution, const Languages *languages)
{
    if (solution->verdicts != VERDICT_BIT(VERDICT_AC) || solution->obstacle || solution->untimed)
        return false;
    return languages_find(languages, solution->language, NULL) != NULL;
}

typedef struct {
    const Package *package;
    double slowest; /* seconds on one case, among the solutions that got AC; negative until one has */
    char *failure;  /* what became of one that did not */
    bool faulted;   /* one got JE, which says nothing about its speed */
} Timing;

static void note_time(void *tag, const Outcome *outcome, void *data)
{
    Timing *timing = data;
    Verdict verdict = result_verdict(outcome->result);
    if (verdict == VERDICT_AC) {
        timing->slowest = fmax(timing->slowest, result_slowest(outcome->result));
        return;
    }
    const char *file = ((const Solution *)tag)->file;
    const char *reason = json_string_value(json_object_get(outcome->result, "judge_error"));
    if (verdict == VERDICT_JE)
        timing->faulted = true;
    else
        package_warn(timing->package, "%s gets %s, so the derived time limit leaves it out. See `gradefs verify`.",
                     file, verdict_name(verdict));
    if (!timing->failure || verdict == VERDICT_JE) {
        g_free(timing->failure);
        timing->failure =
            g_strdup_printf("%s gets %s. %s%s", file, verdict_name(verdict), reason ?: "", reason ? "\n" : "");
    }
}

static bool time_solutions(const Package *package, const Solutions *solutions, const Languages *languages,
                           Problem *problem, Timing *timing, GError **error)
{
    g_auto(Fraction) one;
    mpq_init(one);
    mpq_set_ui(one, 1, 1);
    g_autoptr(Pool) pool = pool_new(package->settings, languages, note_time, timing, error);
    if (!pool)
        return false;
    for (guint i = 0; i < solutions->list->len; i++) {
        Solution *solution = solutions->list->pdata[i];
        if (!prepare_can_time(solution, languages))
            continue;
        g_auto(Job) job = {.problem = problem, .language = solution->language, .max_score = one};
        if (!solution_job_read(&job, package, solution->file, error))
            return false;
        pool_add(pool, &job, solution);
    }
    pool_finish(pool);
    return true;
}

bool prepare_time_limit(Package *package, const Solutions *solutions, const Languages *languages, const Stage *stage,
                        GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    problem->limits.time = TIMING_LIMIT;
    Timing timing = {.package = package, .slowest = -1};
    bool timed = time_solutions(package, solutions, languages, problem, &timing, error);
    g_autofree char *failure = timing.failure;
    if (!timed)
        return false;
    if (timing.slowest < 0)
        return fail(
            error, ERROR_INVALID,
            "problem.yaml gives no time limit, and no solution in submissions/accepted/ passes on this machine to "
            "derive one from. %sAdd one that does, or \"time_limit: 2\" under \"limits:\".",
            failure ?: "");
    if (timing.faulted)
        return fail(error, ERROR_INVALID,
                    "the time limit cannot be derived, as %sTry again, or put \"time_limit: 2\" under \"limits:\".",
                    failure);
    double steps = timing.slowest * G_USEC_PER_SEC * package->time_factor / (double)package->time_step;
    package->manifest->limits.time =
        MAX(llround(package->rounds_time_up ? ceil(steps) : steps), 1) * package->time_step;
    return package_stage_settings(package, stage, error);
}
