/* Copying a problem with other cases, and running a program on them. */
#include "runner/stress/bench.h"

#include "grader/base/error.h"
#include "runner/prepare/prepare.h"

/* The reference only has to finish, and may well be a slow and simple one. */
#define REFERENCE_SLACK 10

struct StressBench {
    const Stress *stress;
    Stage *stage;
};

/* The model's name comes first, since a program may read the group from it. */
static char *case_name(const Stress *stress, size_t index)
{
    return g_strdup_printf("%.100s-stress%zu", stress->model->name, index);
}

/* All of the version's `folder` but its cases. */
static bool copy_folder(const StressBench *bench, const char *folder, GError **error)
{
    const Stress *stress = bench->stress;
    g_autofree char *path = g_build_filename(stress->problem->folder, folder, NULL);
    g_auto(GStrv) entries = file_list(path, error);
    if (!entries)
        return false;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *name = g_build_filename(folder, *entry, NULL);
        g_autofree char *child = g_build_filename(path, *entry, NULL);
        if (g_str_equal(name, "cases"))
            continue;
        if (g_file_test(child, G_FILE_TEST_IS_DIR)) {
            if (!copy_folder(bench, name, error))
                return false;
            continue;
        }
        g_autoptr(GBytes) content = file_read(child, stress->package->settings->max_package, error);
        if (!content || !stage_write(bench->stage, name, content, error))
            return false;
    }
    return true;
}

static json_t *find_model(const Stress *stress, const json_t *groups)
{
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *cases = json_object_get(json_array_get(groups, i), "Cases");
        for (size_t j = 0; j < json_array_size(cases); j++)
            if (g_strcmp0(json_string_value(json_object_get(json_array_get(cases, j), "Name")), stress->model->name) ==
                0)
                return json_array_get(cases, j);
    }
    return NULL;
}

static bool write_settings(const StressBench *bench, GError **error)
{
    const Stress *stress = bench->stress;
    g_autofree char *path = g_build_filename(stress->problem->folder, "settings.json", NULL);
    g_autoptr(GBytes) text = file_read(path, stress->package->settings->max_package, error);
    g_autoptr(json_t) settings = text ? json_parse_bytes(text, path, error) : NULL;
    if (!settings)
        return false;
    json_t *model = find_model(stress, json_object_get(settings, "Cases"));
    if (!model)
        return fail(error, ERROR_FAILED, "%s lacks the case %s. Remove its folder.", path, stress->model->name);
    json_t *cases = json_array();
    for (size_t i = 0; i < BENCH_CASES; i++) {
        g_autofree char *name = case_name(stress, i);
        json_t *copy = json_deep_copy(model);
        json_object_set_new(copy, "Name", json_text(name, -1));
        json_array_append_new(cases, copy);
    }
    json_object_set_new(settings, "Cases", json_pack("[{ss so}]", "Name", "stress", "Cases", cases));
    g_autoptr(GBytes) changed = json_line(settings);
    return stage_write(bench->stage, "settings.json", changed, error);
}

StressBench *bench_new(const Stress *stress, GError **error)
{
    g_autoptr(StressBench) bench = g_new0(StressBench, 1);
    g_autofree char *store = prepare_cache_store(stress->package->settings);
    bench->stress = stress;
    bench->stage = stage_new(store, error);
    if (!bench->stage || !copy_folder(bench, "", error) || !write_settings(bench, error))
        return NULL;
    return g_steal_pointer(&bench);
}

void bench_free(StressBench *bench)
{
    g_clear_pointer(&bench->stage, stage_free);
    g_free(bench);
}

static Problem *open_problem(const StressBench *bench, size_t count, GError **error)
{
    Problem *problem = problem_open(bench->stage->path, error);
    if (!problem)
        return NULL;
    bool kept[BENCH_CASES];
    for (size_t i = 0; i < BENCH_CASES; i++)
        kept[i] = i < count;
    problem_narrow(problem, kept);
    problem->plan.stop = STOP_RUN;
    problem->limits.overall_wall_time = 0;
    return problem;
}

static bool write_case(const StressBench *bench, size_t index, const char *suffix, GBytes *content, GError **error)
{
    g_autofree char *name = case_name(bench->stress, index);
    g_autofree char *file = g_strconcat("cases/", name, suffix, NULL);
    return stage_write(bench->stage, file, content, error);
}

/* Its result, if it compiled and the judge did not fail. */
static json_t *run(const StressBench *bench, Judge *judge, const Job *program, Problem *problem, GHashTable *outputs,
                   GError **error)
{
    const Stress *stress = bench->stress;
    bool is_reference = program == &stress->reference;
    if (is_reference) {
        problem->limits.time *= REFERENCE_SLACK;
        problem->code_limit = 0;
        g_clear_pointer(&problem->languages, g_strfreev);
    }
    Job job = *program;
    job.problem = problem;
    job.outputs_to_make = outputs;
    g_auto(Outcome) outcome = judge_run(judge, &job);
    const char *name = is_reference ? stress->reference_name : stress->request->solution;
    const char *fault = json_string_value(json_object_get(outcome.result, "judge_error"));
    const char *messages = json_string_value(json_object_get(outcome.result, "compile_error"));
    if (fault)
        fail(error, ERROR_FAILED, "%s cannot be graded: %s", name, fault);
    else if (messages)
        fail(error, ERROR_INVALID, "%s does not compile:\n%s", name, messages);
    return fault || messages ? NULL : json_incref(outcome.result);
}

static void take_outcomes(const json_t *result, Difference *trials)
{
    g_autoptr(GPtrArray) cases = result_cases(result);
    for (guint i = 0; i < cases->len; i++) {
        bool ran = !json_is_true(json_object_get(cases->pdata[i], "skipped"));
        json_decref(trials[i].outcome);
        trials[i].outcome = ran ? json_deep_copy(cases->pdata[i]) : NULL;
    }
}

static void output_free(void *bytes)
{
    if (bytes)
        g_bytes_unref(bytes);
}

bool bench_answer(StressBench *bench, Judge *judge, Difference *trials, size_t count, GError **error)
{
    const Stress *stress = bench->stress;
    g_autoptr(Problem) problem = open_problem(bench, count, error);
    if (!problem)
        return false;
    g_autoptr(GHashTable) outputs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, output_free);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_insert(outputs, problem->plan.cases[i].name, NULL);
        if (!write_case(bench, i, ".in", trials[i].input, error) || !write_case(bench, i, ".out", nothing, error))
            return false;
    }
    g_autoptr(json_t) result = run(bench, judge, &stress->reference, problem, outputs, error);
    if (!result)
        return false;
    take_outcomes(result, trials);
    for (size_t i = 0; i < count; i++) {
        GBytes *printed = g_hash_table_lookup(outputs, problem->plan.cases[i].name) ?: nothing;
        trials[i].answer = normalise(g_bytes_ref(printed), stress->package->normalisation);
        if (!write_case(bench, i, ".out", trials[i].answer, error))
            return false;
    }
    return true;
}

bool bench_grade(StressBench *bench, Judge *judge, const Job *program, Difference *trials, size_t count, GError **error)
{
    g_autoptr(Problem) problem = open_problem(bench, count, error);
    if (!problem)
        return false;
    g_autoptr(json_t) result = run(bench, judge, program, problem, NULL, error);
    if (!result)
        return false;
    take_outcomes(result, trials);
    return true;
}
