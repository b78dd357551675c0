/* Running a package's generators, and staging what they make. */
#include "runner/prepare/inputs.h"

#include "grader/base/error.h"
#include "grader/base/units.h"
#include "grader/problem/unpack.h"
#include "runner/judge/generator.h"

#define GENERATOR_TIME ((gint64)120 * G_USEC_PER_SEC)
#define GENERATOR_MEMORY (2 * GIB)
#define MAX_GENERATED (256 * MIB)

typedef struct {
    const Package *package;
    const Languages *languages;
    const Stage *stage;
    Judge *judge;
    gint64 total; /* bytes made so far */
} InputMaking;

/* What lies in the main source's folder is at the top. Any other file keeps its name in the package. */
static FileSet *read_files(const Package *package, const char *main, GStrv names, GError **error)
{
    size_t folder = base_name(main) - main;
    g_autoptr(FileSet) files = fileset_new();
    for (; names && *names; names++) {
        const char *name = strncmp(*names, main, folder) == 0 ? *names + folder : *names;
        if (!fileset_check_name(name, error))
            return NULL;
        g_autoptr(GBytes) content = package_read_source(package, *names, error);
        if (!content)
            return NULL;
        fileset_put(files, name, content);
    }
    return g_steal_pointer(&files);
}

static Program *load_as(const InputMaking *making, const ProgramFiles *generator, const char *id, GError **error)
{
    const Language *language = languages_find(making->languages, id, error);
    if (!language)
        return NULL;
    const char *main = generator->files[0];
    g_autoptr(FileSet) code = read_files(making->package, main, generator->files, error);
    if (!code)
        return NULL;
    g_autoptr(FileSet) data = read_files(making->package, main, generator->data, error);
    if (!data)
        return NULL;
    g_autoptr(Project) project = project_of_program(language, code, base_name(main), data);
    Limits limits = {.time = GENERATOR_TIME,
                     .memory = GENERATOR_MEMORY,
                     .output = MIN(MAX_GENERATED, making->package->settings->max_package)};
    return generator_load(making->judge, project, &limits, error);
}

/* Old generators are in Python 2 without saying so. Python 3's compiler tells by their print statements. */
static Program *load(const InputMaking *making, const ProgramFiles *generator, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Program *program = load_as(making, generator, generator->language, &cause);
    if (program)
        return program;
    if (g_str_equal(generator->language, "py3") && strstr(cause->message, "Missing parentheses in call to 'print'"))
        return load_as(making, generator, "py2", error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static bool stage_made(InputMaking *making, const Case *item, const char *suffix, GBytes *made, GError **error)
{
    making->total += (gint64)g_bytes_get_size(made);
    if (making->total > making->package->settings->max_package)
        return unpack_fail_too_big(making->package->settings, error);
    g_autoptr(GBytes) content = normalise(g_bytes_ref(made), making->package->normalisation);
    g_autofree char *name = g_strconcat("cases/", item->name, suffix, NULL);
    return stage_write(making->stage, name, content, error);
}

static bool make_case(InputMaking *making, const Program *program, const Case *item, GError **error)
{
    g_autoptr(GBytes) input = NULL;
    g_autoptr(GBytes) answer = NULL;
    if (!generator_run(making->judge, program, &item->recipe, &input, &answer, error))
        return false;
    if (g_bytes_get_size(input) == 0)
        package_warn(making->package, "%s makes an empty input for case %s. Check its arguments.",
                     item->recipe.generator->files[0], item->name);
    if (!stage_made(making, item, ".in", input, error))
        return false;
    return !answer || stage_made(making, item, ".out", answer, error);
}

static bool make_cases_of(InputMaking *making, const ProgramFiles *generator, GError **error)
{
    g_autoptr(Program) program = NULL;
    const GPtrArray *cases = making->package->manifest->cases;
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (item->recipe.generator != generator)
            continue;
        if (!program)
            program = load(making, generator, error);
        if (!program || !make_case(making, program, item, error)) {
            g_prefix_error(error, "%s cannot generate the input of case %s. ", generator->files[0], item->name);
            return false;
        }
    }
    return true;
}

bool prepare_inputs(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    const GPtrArray *generators = package->manifest->generators;
    if (generators->len == 0)
        return true;
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    InputMaking making = {package, languages, stage, judge};
    for (guint i = 0; i < generators->len; i++)
        if (!make_cases_of(&making, generators->pdata[i], error))
            return false;
    return true;
}
