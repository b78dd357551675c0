/* The register of runners. */
#include "grader/base/text.h"
#include "grader/core/internal.h"

#define TRANSIENT_LIFE (3 * G_TIME_SPAN_MINUTE)

void runner_free(void *data)
{
    Runner *runner = data;
    g_strfreev(runner->languages);
    g_free(runner->name);
    g_free(runner);
}

Runner *core_runner(Core *core, const char *name)
{
    return g_hash_table_lookup(core->runners, name);
}

bool runner_belongs_to(const Runner *runner, const Caller *caller)
{
    return caller->role == ROLE_ADMIN ||
           (caller->role == ROLE_RUNNER && g_strcmp0(runner->principal, caller->name) == 0);
}

static bool check_name(Core *core, const Caller *caller, const char *name, GError **error)
{
    g_autofree char *shown = text_visible(name, -1);
    if (!*name || *name == '.' || strchr(name, '/') || !g_str_equal(shown, name) ||
        (gint64)strlen(name) > core->settings->max_name)
        return fail(error, ERROR_INVALID, "\"%s\" cannot name a runner. Use a short, plain name.", shown);
    if (!(caller->role & ROLES_GRADING))
        return fail(error, ERROR_DENIED, "Only runners and admins may grade.");
    if (caller->certified && caller->role != ROLE_ADMIN && !g_str_equal(caller->name, name))
        return fail(error, ERROR_DENIED, "A runner goes by the name in its certificate, \"%s\".", caller->name);
    return true;
}

static void forget_declines(Core *core, const char *name)
{
    GHashTableIter each;
    void *leftovers = NULL;
    for (g_hash_table_iter_init(&each, core->leftovers); g_hash_table_iter_next(&each, NULL, &leftovers);)
        g_hash_table_remove(((Leftovers *)leftovers)->decliners, name);
}

Runner *core_runner_add(Core *core, const Caller *caller, const char *name, GError **error)
{
    Runner *runner = core_runner(core, name);
    if (runner && !runner_belongs_to(runner, caller)) {
        fail(error, ERROR_DENIED, "The runner name \"%s\" is someone else's. Choose another.", name);
        return NULL;
    }
    if (!runner) {
        if (!check_name(core, caller, name, error))
            return NULL;
        forget_declines(core, name);
        runner = g_new0(Runner, 1);
        runner->name = g_strdup(name);
        runner->principal = caller->name;
        g_hash_table_insert(core->runners, runner->name, runner);
        core_wake_at(core, core->clock() + TRANSIENT_LIFE);
    }
    runner->last_seen = core->clock();
    return runner;
}

bool core_runner_remove(Core *core, Runner *runner, GError **error)
{
    if (runner->claims.length)
        return fail(error, ERROR_NOT_EMPTY, "%s holds claims. Finish them or give them back first.", runner->name);
    g_hash_table_remove(core->runners, runner->name);
    return true;
}

static int by_name(const void *one, const void *other)
{
    return strcmp((*(Runner *const *)one)->name, (*(Runner *const *)other)->name);
}

GPtrArray *core_runners(Core *core)
{
    GPtrArray *runners = g_ptr_array_new();
    GHashTableIter each;
    void *runner = NULL;
    for (g_hash_table_iter_init(&each, core->runners); g_hash_table_iter_next(&each, NULL, &runner);)
        g_ptr_array_add(runners, runner);
    g_ptr_array_sort(runners, by_name);
    return runners;
}

void core_runner_set_languages(Core *core, Runner *runner, const char *ids)
{
    size_t size = strlen(ids);
    g_autofree char *text = g_ascii_strdown(text_skip_bom(ids, &size), -1);
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        const char *known = g_hash_table_lookup(core->extensions, *word);
        if (**word)
            g_strv_builder_add(list, known ? known : *word);
    }
    g_strfreev(runner->languages);
    runner->languages = g_strv_builder_end(list);
    if (!*runner->languages)
        g_clear_pointer(&runner->languages, g_strfreev);
    stir_work(core);
}

void runners_expire(Core *core, gint64 now)
{
    GHashTableIter each;
    void *found = NULL;
    for (g_hash_table_iter_init(&each, core->runners); g_hash_table_iter_next(&each, NULL, &found);) {
        Runner *runner = found;
        if (!runner->transient)
            continue;
        if (runner->claims.length || runner->waiting)
            runner->last_seen = now;
        if (now >= runner->last_seen + TRANSIENT_LIFE)
            g_hash_table_iter_remove(&each);
        else
            core_wake_at(core, runner->last_seen + TRANSIENT_LIFE);
    }
}

bool lane_is_served(Core *core, const Lane *lane, const Leftovers *leftovers)
{
    GHashTableIter each;
    void *runner = NULL;
    for (g_hash_table_iter_init(&each, core->runners); g_hash_table_iter_next(&each, NULL, &runner);)
        if (lane_suits(lane, runner) &&
            !(leftovers && g_hash_table_contains(leftovers->decliners, ((Runner *)runner)->name)))
            return true;
    return false;
}
