/* Running a package's solution on the cases that lack an expected output, and staging what it prints. */
#include "runner/prepare/outputs.h"

#include "grader/base/error.h"
#include "grader/problem/unpack.h"
#include "runner/prepare/solution_job.h"

/* The solution only has to finish: whether it is fast enough is for `verify` to say. */
#define GENERATING_SLACK 10

static void output_free(void *bytes)
{
    if (bytes)
        g_bytes_unref(bytes);
}

static bool check_result(const json_t *result, GError **error)
{
    const char *fault = json_string_value(json_object_get(result, "judge_error"));
    if (fault)
        return fail(error, ERROR_FAILED, "%s", fault);
    const char *messages = json_string_value(json_object_get(result, "compile_error"));
    if (messages)
        return fail(error, ERROR_INVALID, "It does not compile:\n%s", messages);
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        const json_t *one = cases->pdata[i];
        g_auto(CaseOutcome) outcome;
        case_outcome_init(&outcome);
        case_outcome_from_json(&outcome, one);
        if (outcome.verdict == VERDICT_AC)
            continue;
        const char *name = json_string_value(json_object_get(one, "name"));
        if (outcome.meta.verdict == VERDICT_OK)
            return fail(error, ERROR_INVALID, "On %s it gets %s. %s", name, verdict_name(outcome.verdict),
                        outcome.message ?: "");
        g_autofree char *failure = command_failure_text(&outcome.meta);
        return fail(error, ERROR_INVALID, "On %s it %s.%s%s", name, failure, outcome.errors ? "\n" : "",
                    outcome.errors ?: "");
    }
    return true;
}

bool prepare_run_job(const Package *package, const Languages *languages, const Job *job, GError **error)
{
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    g_clear_pointer(&job->problem->languages, g_strfreev); /* they bind the students, not the teacher */
    g_auto(Outcome) outcome = judge_run(judge, job);
    return check_result(outcome.result, error);
}

bool prepare_run_solution(const Package *package, const char *name, const Languages *languages, Job job, GError **error)
{
    g_auto(Job) whole = job;
    if (!whole.language)
        whole.language = package_solution_language(package, name);
    if (whole.language && !languages_find(languages, whole.language, error))
        return false;
    if (!solution_job_read(&whole, package, name, error))
        return false;
    return prepare_run_job(package, languages, &whole, error);
}

GBytes *prepare_read_output(const Package *package, const Stage *stage, const Case *item, GError **error)
{
    g_autofree char *path = g_strconcat(stage->path, "/cases/", item->name, ".out", NULL);
    return file_read(path, package->settings->max_package, error);
}

bool prepare_write_output(const Package *package, const Stage *stage, const Case *item, GBytes *content, GError **error)
{
    const Manifest *manifest = package->manifest;
    g_autofree char *name = g_strconcat("cases/", item->name, ".out", NULL);
    if (!stage_write(stage, name, content, error))
        return false;
    if (!manifest->exercise || exercise_visibility(item->name) == VISIBILITY_HIDDEN)
        return true;
    g_autofree char *handout = g_strconcat(EXERCISE_HANDOUT "/visible/", strchr(item->name, '.') + 1, ".out", NULL);
    return stage_write(stage, handout, content, error);
}

static bool stage_output(const Package *package, const Stage *stage, const Case *item, GBytes *printed, GError **error)
{
    if (g_bytes_get_size(printed) == 0 && !item->setup.expect && !validator_is_program(package->manifest->validator))
        package_warn(package, "%s prints nothing on %s, so a program that does nothing passes it. Check the case.",
                     package->reference, item->name);
    g_autoptr(GBytes) content = normalise(g_bytes_ref(printed), package->normalisation);
    return prepare_write_output(package, stage, item, content, error);
}

static bool lacks_output(const Case *item)
{
    return !item->output && !item->recipe.prints_answer;
}

bool prepare_lacks_outputs(const Package *package)
{
    for (guint i = 0; package->reference && i < package->manifest->cases->len; i++)
        if (lacks_output(package->manifest->cases->pdata[i]))
            return true;
    return false;
}

typedef struct {
    const Package *package;
    const Stage *stage;
    GHashTable *cases;   /* the manifest's, by name */
    GHashTable *outputs; /* the job's */
    bool on_streams;     /* the problem's named files are set aside */
    gint64 total;        /* bytes */
    GError *error;
} OutputMaking;

/* Each output is staged as it comes, so that max_package stops the job before the memory or the disk is full. */
static bool take_output(const char *name, G_GNUC_UNUSED const json_t *part, void *data)
{
    OutputMaking *making = data;
    GBytes *printed = name ? g_hash_table_lookup(making->outputs, name) : NULL;
    if (!printed)
        return true;
    if (making->on_streams && g_bytes_get_size(printed) == 0)
        return fail(&making->error, ERROR_INVALID, "On %s it neither writes its file nor prints anything.", name);
    making->total += (gint64)g_bytes_get_size(printed);
    if (making->total > making->package->settings->max_package)
        return unpack_fail_too_big(making->package->settings, &making->error);
    if (!stage_output(making->package, making->stage, g_hash_table_lookup(making->cases, name), printed,
                      &making->error))
        return false;
    g_hash_table_remove(making->outputs, name);
    return true;
}

static void loosen(Problem *problem, const Settings *settings)
{
    problem->limits.time *= GENERATING_SLACK;
    problem->limits.overall_wall_time = 0;
    problem->limits.output = MIN(problem->limits.output, settings->max_package);
    problem->code_limit = 0;
    problem->plan.stop = STOP_RUN;
    if (!validator_is_interactive(problem->validator.kind))
        problem->validator.kind = VALIDATOR_TOKEN; /* nothing is checked, so no checker need be compiled */
}

GBytes *prepare_try_case(const Package *package, const Languages *languages, const Stage *stage, const Case *item)
{
    g_autoptr(Problem) problem = problem_open(stage->path, NULL);
    if (!problem)
        return NULL;
    loosen(problem, package->settings);
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, output_free);
    g_hash_table_insert(outputs, item->name, NULL);
    Job job = {.problem = problem, .max_score = problem->exercise->points, .outputs_to_make = outputs};
    if (!prepare_run_solution(package, package->reference, languages, job, NULL))
        return NULL;
    return normalise(g_bytes_ref(g_hash_table_lookup(outputs, item->name)), package->normalisation);
}

static bool make_outputs(const Package *package, const Languages *languages, const Stage *stage, bool on_streams,
                         GError **error)
{
    g_autoptr(Problem) problem = problem_open(stage->path, error);
    if (!problem)
        return false;
    loosen(problem, package->settings);
    if (on_streams) {
        g_clear_pointer(&problem->input_file, g_free);
        g_clear_pointer(&problem->output_file, g_free);
        g_clear_pointer(&problem->defines, g_strfreev);
    }

    const GPtrArray *cases = package->manifest->cases;
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, output_free);
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (lacks_output(item) && !item->setup.suite && !item->setup.ignores_output)
            g_hash_table_insert(outputs, item->name, NULL);
    }
    if (g_hash_table_size(outputs) == 0)
        return true;
    g_auto(Fraction) points;
    mpq_init(points);
    problem_points(problem, points);
    g_autoptr(GHashTable) index = manifest_index(package->manifest);
    OutputMaking making = {package, stage, index, outputs, on_streams};
    Job job = {.problem = problem,
               .language = package->reference_language,
               .max_score = points,
               .outputs_to_make = outputs,
               .progress = take_output,
               .data = &making};
    bool done = prepare_run_solution(package, package->reference, languages, job, error);
    if (!making.error)
        return done;
    g_clear_error(error);
    g_propagate_error(error, making.error);
    return false;
}

/* CMS's own tool makes the answers through the standard streams, so its tasks load with a solution that knows no files.
 */
static bool make_outputs_either_way(const Package *package, const Languages *languages, const Stage *stage,
                                    GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (make_outputs(package, languages, stage, false, &cause))
        return true;
    bool uses_files = package->format->read == cms_read && package->manifest->output_file;
    if (!uses_files || error_code(cause) != ERROR_INVALID || !make_outputs(package, languages, stage, true, NULL)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    package_warn(package,
                 "%s fails with %s, which submissions must write, so the answers are what it prints. If the task is "
                 "to use the standard streams, put \"infile: ''\" and \"outfile: ''\" in task.yaml.",
                 package->reference, package->manifest->output_file);
    return true;
}

bool prepare_outputs(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    if (make_outputs_either_way(package, languages, stage, error))
        return true;
    g_prefix_error(error, "%s cannot generate the missing .out files. ", package->reference);
    return false;
}
