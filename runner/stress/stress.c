/* Finding the three programs of a stress test, and asking the input validators about what it found. */
#include "runner/stress/stress.h"

#include "grader/base/error.h"
#include "grader/problem/solutions.h"
#include "runner/judge/input_check.h"
#include "runner/prepare/own_program.h"
#include "runner/prepare/prepare.h"
#include "runner/prepare/solution_job.h"

static bool choose_model(Stress *stress, GError **error)
{
    const Problem *problem = stress->problem;
    if (problem_takes_only_outputs(problem) || problem->validator.passes > 0)
        return fail(error, ERROR_INVALID, "gradefs stress does not support output-only and multi-pass problems.");
    const GPtrArray *cases = stress->package->manifest->cases;
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (!item->setup.suite && !item->setup.files && !item->setup.expect && !item->setup.ignores_output)
            stress->model = item;
    }
    if (!stress->model)
        return fail(error, ERROR_INVALID,
                    "gradefs stress needs a problem with a case that is just an input and an output.");
    return true;
}

/* The folder around a program that is given by its path. `name` gets what it is called there. */
static Package *folder_of(const Stress *stress, const char *path, char **name)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    Package *folder = package_of_folder(parent, stress->package->settings, stress->package->extensions);
    folder->constants = json_incref(stress->package->constants);
    *name = g_path_get_basename(whole);
    return folder;
}

static bool read_job(Stress *stress, Job *job, const Package *package, const char *name, const char *id, GError **error)
{
    id = id ?: package_solution_language(package, name);
    if (!id)
        return fail(error, ERROR_INVALID, "%s is in no language that gradefs knows. `gradefs doctor` lists them.",
                    name);
    const Language *language = languages_find(stress->languages, id, error);
    if (!language || !solution_job_read(job, package, name, error))
        return false;
    job->name = g_intern_string(name);
    job->language = language->id;
    job->max_score = stress->one;
    return true;
}

static bool read_job_at(Stress *stress, Job *job, const char *path, GError **error)
{
    g_autofree char *name = NULL;
    g_autoptr(Package) folder = folder_of(stress, path, &name);
    return read_job(stress, job, folder, name, NULL, error);
}

/* The one that makes the package's answers, or else the first accepted one that this machine can run. */
static bool read_reference(Stress *stress, const Solutions *solutions, GError **error)
{
    const Package *package = stress->package;
    if (stress->request->reference) {
        stress->reference_name = g_strdup(stress->request->reference);
        return read_job_at(stress, &stress->reference, stress->reference_name, error);
    }
    const char *name = package->reference, *language = package->reference_language;
    for (guint i = 0; !name && i < solutions->list->len; i++) {
        const Solution *solution = solutions->list->pdata[i];
        bool is_right = solution->verdicts == VERDICT_BIT(VERDICT_AC) || solution->least == 1;
        if (is_right && !solution->obstacle && languages_find(stress->languages, solution->language, NULL)) {
            name = solution->file;
            language = solution->language;
        }
    }
    if (!name)
        return fail(error, ERROR_INVALID,
                    "%s has no accepted solution that this machine can run. Give one with --reference.",
                    stress->request->problem);
    stress->reference_name = g_strdup(name);
    return read_job(stress, &stress->reference, package, name, language, error);
}

static bool load_generator(Stress *stress, GError **error)
{
    g_autofree char *name = NULL;
    g_autoptr(Package) folder = folder_of(stress, stress->request->generator, &name);
    g_auto(ProgramFiles) files = {0};
    if (!own_program_find(folder, name, NULL, &files, error))
        return false;
    stress->generator = own_program_load(stress->judge, folder, stress->languages, &files, error);
    if (!stress->generator)
        g_prefix_error(error, "%s cannot generate inputs. ", stress->request->generator);
    return stress->generator != NULL;
}

static bool read_problem(Stress *stress, const Settings *settings, GError **error)
{
    const char *path = stress->request->problem;
    g_autofree char *store = prepare_cache_store(settings);
    stress->package = prepare_open(path, path, settings, stress->languages, store, error);
    if (!stress->package)
        return false;
    stress->problem = prepare_package(stress->package, path, stress->languages, store, error);
    if (!stress->problem || !choose_model(stress, error))
        return false;
    g_autoptr(Solutions) solutions = solutions_read(stress->package, error);
    if (!solutions)
        return false;
    solutions_give_validator(solutions, stress->package);
    return read_reference(stress, solutions, error);
}

Stress *stress_open(const StressRequest *request, const Settings *settings, const Languages *languages, GError **error)
{
    g_autoptr(Stress) stress = g_new(Stress, 1);
    *stress = (Stress){.request = request, .languages = languages};
    mpq_init(stress->one);
    mpq_set_ui(stress->one, 1, 1);
    if (!read_problem(stress, settings, error) || !read_job_at(stress, &stress->solution, request->solution, error))
        return NULL;
    stress->judge = judge_new(settings, languages, error);
    if (!stress->judge || !load_generator(stress, error))
        return NULL;
    return g_steal_pointer(&stress);
}

void stress_free(Stress *stress)
{
    difference_clear(&stress->smallest);
    g_clear_pointer(&stress->generator, program_free);
    g_clear_pointer(&stress->judge, judge_free);
    job_release(&stress->solution);
    job_release(&stress->reference);
    g_free(stress->reference_name);
    g_clear_pointer(&stress->problem, problem_unref);
    g_clear_pointer(&stress->package, package_free);
    mpq_clear(stress->one);
    g_free(stress);
}

static bool ask_validator(Stress *stress, const InputValidator *validator, char **complaint, GError **error)
{
    g_auto(GStrv) arguments = input_validator_arguments(validator, stress->model->input_arguments);
    if (!arguments)
        return true;
    if (validator->obstacle)
        return fail(error, ERROR_INVALID, "%s", validator->obstacle);
    g_auto(ProgramFiles) files = {0};
    if (!own_program_find(stress->package, validator->name, validator->language, &files, error))
        return false;
    g_autoptr(Program) program = own_program_load(stress->judge, stress->package, stress->languages, &files, error);
    if (!program)
        return false;
    InputQuestion question = {stress->model->name, arguments, {stress->smallest.input}, {stress->smallest.answer}};
    return input_check(stress->judge, program, validator->convention, &question, complaint, error);
}

bool stress_check_input(Stress *stress, GError **error)
{
    const GPtrArray *validators = stress->package->input_validators;
    for (guint i = 0; i < validators->len; i++) {
        const InputValidator *validator = validators->pdata[i];
        g_autofree char *complaint = NULL;
        g_autoptr(GError) cause = NULL;
        if (!ask_validator(stress, validator, &complaint, &cause)) {
            prepare_label_error(&cause, validator->name);
            g_warning("The input is not checked by %s", cause->message);
        }
        if (complaint)
            return fail(error, ERROR_INVALID,
                        "The two differ with seed %" G_GINT64_FORMAT
                        ", but %s rejects that input. Mend the generator. %s",
                        stress->smallest.seed, validator->name, g_strchomp(complaint));
    }
    return true;
}
