/* Running a package's generators, and staging what they make. */
#include "runner/prepare/inputs.h"

#include "grader/base/error.h"
#include "grader/problem/unpack.h"
#include "runner/judge/generator.h"
#include "runner/prepare/own_program.h"

typedef struct {
    const Package *package;
    const Languages *languages;
    const Stage *stage;
    Judge *judge;
    gint64 total; /* bytes made so far */
} InputMaking;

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
            program = own_program_load(making->judge, making->package, making->languages, generator, error);
        if (!program || !make_case(making, program, item, error)) {
            g_prefix_error(error, "%s cannot generate the input of case %s. ", generator->files[0], item->name);
            return false;
        }
    }
    return true;
}

static bool stage_texts(InputMaking *making, GError **error)
{
    const GPtrArray *cases = making->package->manifest->cases;
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = cases->pdata[i];
        if (!item->recipe.text)
            continue;
        g_autoptr(GBytes) input = g_bytes_new(item->recipe.text, strlen(item->recipe.text));
        if (!stage_made(making, item, ".in", input, error))
            return false;
    }
    return true;
}

bool prepare_inputs(const Package *package, const Languages *languages, const Stage *stage, GError **error)
{
    InputMaking making = {package, languages, stage};
    if (!stage_texts(&making, error))
        return false;
    const GPtrArray *generators = package->manifest->generators;
    if (generators->len == 0)
        return true;
    g_autoptr(Judge) judge = judge_new(package->settings, languages, error);
    if (!judge)
        return false;
    making.judge = judge;
    for (guint i = 0; i < generators->len; i++)
        if (!make_cases_of(&making, generators->pdata[i], error))
            return false;
    return true;
}
