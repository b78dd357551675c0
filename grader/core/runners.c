/* The register of runners, and of what each can do. */
#include "grader/core/runners.h"

#include "grader/base/text.h"
#include "grader/core/loop.h"
#include "grader/core/notify.h"
#include "grader/core/requirements.h"
#include "grader/core/scheduler.h"

#define TRANSIENT_LIFE (3 * G_TIME_SPAN_MINUTE)

struct RunnerTable {
    GHashTable *by_name;

    /* Held to change the table or a runner's languages, since other threads ask runners_have_language. */
    GMutex lock;
};

Runner *runner_copy(const Runner *runner)
{
    Runner *copy = g_new(Runner, 1);
    *copy = (Runner){.name = g_strdup(runner->name),
                     .languages = g_strdupv(runner->languages),
                     .features = g_strdupv(runner->features),
                     .omegaup = runner->omegaup};
    return copy;
}

void runner_free(void *data)
{
    Runner *runner = data;
    g_strfreev(runner->languages);
    g_strfreev(runner->features);
    g_free(runner->name);
    g_free(runner);
}

RunnerTable *runners_new(void)
{
    RunnerTable *table = g_new0(RunnerTable, 1);
    table->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, runner_free);
    g_mutex_init(&table->lock);
    return table;
}

void runners_free(RunnerTable *table)
{
    g_hash_table_unref(table->by_name);
    g_mutex_clear(&table->lock);
    g_free(table);
}

Runner *core_runner(Core *core, const char *name)
{
    return g_hash_table_lookup(core->runners->by_name, name);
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
    g_hash_table_iter_init(&each, core->runners->by_name);
    while (g_hash_table_iter_next(&each, NULL, &runner))
        g_ptr_array_add(runners, runner);
    g_ptr_array_sort(runners, by_name);
    return runners;
}

bool runner_belongs_to(const Runner *runner, const Caller *caller)
{
    if (caller->role == ROLE_ADMIN)
        return true;
    return caller->role == ROLE_RUNNER && g_strcmp0(runner->principal, caller->name) == 0;
}

bool runner_check_not_embedded(const Runner *runner, GError **error)
{
    if (runner->embedded)
        return fail(error, ERROR_DENIED, "%s is one of the grader's own runners. Change them with --runners.",
                    runner->name);
    return true;
}

static bool check_name(Core *core, const Caller *caller, const char *name, GError **error)
{
    g_autofree char *visible = text_visible(name, -1), *shown = text_quote(name);
    bool plain = *name && *name != '.' && !strchr(name, '/') && g_str_equal(visible, name);
    if (!plain || (gint64)strlen(name) > core->settings->max_name)
        return fail(error, ERROR_INVALID, "\"%s\" cannot name a runner. Use a short, plain name.", shown);
    if (!caller_may(caller, ROLES_GRADING))
        return fail(error, ERROR_DENIED, "Only runners and admins may grade.");
    if (caller->certified && caller->role != ROLE_ADMIN && !g_str_equal(caller->name, name))
        return fail(error, ERROR_DENIED, "A runner goes by the name in its certificate, \"%s\".", caller->name);
    return true;
}

static Runner *add_runner(Core *core, const char *name, const char *principal)
{
    scheduler_forget_decliner(core, name);
    Runner *runner = g_new0(Runner, 1);
    runner->name = g_strdup(name);
    runner->principal = principal;
    core_wake_at(core, core_now(core) + TRANSIENT_LIFE);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->runners->lock);
    g_hash_table_insert(core->runners->by_name, runner->name, runner);
    return runner;
}

static bool check_owner(Runner *runner, const Caller *caller, GError **error)
{
    if (!runner_check_not_embedded(runner, error))
        return false;
    /* A name that a poll merely chose never shuts out the one whose certificate bears it. */
    if (runner->transient && caller->certified && caller->role == ROLE_RUNNER &&
        g_str_equal(caller->name, runner->name))
        runner->principal = caller->name;
    if (!runner_belongs_to(runner, caller))
        return fail(error, ERROR_DENIED, "The runner name \"%s\" is someone else's. Choose another.", runner->name);
    return true;
}

Runner *core_runner_add(Core *core, const Caller *caller, const char *name, GError **error)
{
    Runner *runner = core_runner(core, name);
    bool allowed = runner ? check_owner(runner, caller, error) : check_name(core, caller, name, error);
    if (!allowed)
        return NULL;
    if (!runner)
        runner = add_runner(core, name, caller->name);
    runner->last_seen = core_now(core);
    return runner;
}

static void remove_runner(Core *core, Runner *runner)
{
    if (core_runner_waits(core, runner))
        notify_runner_left(core);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->runners->lock);
    g_hash_table_remove(core->runners->by_name, runner->name);
}

bool core_runner_remove(Core *core, Runner *runner, GError **error)
{
    if (!runner_check_not_embedded(runner, error))
        return false;
    if (runner->claims.length)
        return fail(error, ERROR_NOT_EMPTY, "%s holds claims. Finish them or give them back first.", runner->name);
    remove_runner(core, runner);
    return true;
}

/* Each word once, in lower case, and as `spellings` (which may be NULL) has it. NULL if there is none. */
static GStrv read_words(const char *text, GHashTable *spellings)
{
    size_t size = strlen(text);
    g_autofree char *lower = g_ascii_strdown(text_skip_bom(text, &size), -1);
    g_auto(GStrv) words = g_strsplit_set(lower, ", \t\r\n", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        char *known = spellings ? g_hash_table_lookup(spellings, *word) : NULL;
        char *spelt = known ? known : *word;
        if (*spelt && g_hash_table_add(seen, spelt))
            g_strv_builder_add(list, spelt);
    }
    return g_hash_table_size(seen) ? g_strv_builder_end(list) : NULL;
}

static bool same_words(GStrv one, GStrv other)
{
    if (!one || !other)
        return one == other;
    return g_strv_equal((const char *const *)one, (const char *const *)other);
}

/* Takes `words`. A poll repeats its lists, which must not wake everyone who waits. */
static void replace_list(Core *core, GStrv *list, GStrv words)
{
    if (same_words(*list, words)) {
        g_strfreev(words);
        return;
    }
    notify_work(core);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->runners->lock);
    g_strfreev(*list);
    *list = words;
}

bool core_runner_set_languages(Core *core, Runner *runner, const char *ids, GError **error)
{
    if (!runner_check_not_embedded(runner, error))
        return false;
    replace_list(core, &runner->languages, read_words(ids, core->extensions));
    return true;
}

bool core_runner_set_features(Core *core, Runner *runner, const char *words, GError **error)
{
    if (!runner_check_not_embedded(runner, error))
        return false;
    replace_list(core, &runner->features, read_words(words, NULL));
    return true;
}

void core_runner_set_omegaup(Core *core, Runner *runner, bool omegaup)
{
    if (runner->omegaup != omegaup)
        notify_work(core);
    runner->omegaup = omegaup;
}

Runner *core_runner_embed(Core *core, const char *name, const char *languages, const char *features)
{
    Runner *runner = core_runner(core, name);
    if (!runner)
        runner = add_runner(core, name, "");
    replace_list(core, &runner->languages, read_words(languages, core->extensions));
    replace_list(core, &runner->features, read_words(features, NULL));
    runner->principal = "";
    runner->transient = false;
    runner->embedded = true;
    return runner;
}

void runners_expire(Core *core, gint64 now)
{
    g_autoptr(GList) runners = g_hash_table_get_values(core->runners->by_name);
    for (GList *link = runners; link; link = link->next) {
        Runner *runner = link->data;
        if (!runner->transient)
            continue;
        if (runner->claims.length || core_runner_waits(core, runner))
            runner->last_seen = now;
        if (now >= runner->last_seen + TRANSIENT_LIFE)
            remove_runner(core, runner);
        else
            core_wake_at(core, runner->last_seen + TRANSIENT_LIFE);
    }
}

static gboolean meets_one(void *name, void *runner, void *requirement)
{
    return runner_meets(runner, requirement);
}

static gboolean meets_all(void *name, void *runner, void *lane)
{
    return runner_meets_all(runner, ((const Lane *)lane)->requirements);
}

static gboolean suits(void *name, void *runner, void *lane)
{
    return lane_suits(lane, runner);
}

bool runners_have_language(Core *core, const char *id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&core->runners->lock);
    return g_hash_table_find(core->runners->by_name, meets_one, (void *)id);
}

Shortage runners_shortage(Core *core, const Lane *lane, const char **word)
{
    GHashTable *runners = core->runners->by_name;
    *word = lane->requirements[0];
    if (g_hash_table_find(runners, suits, (void *)lane))
        return SHORTAGE_NONE;
    if (g_hash_table_find(runners, meets_all, (void *)lane))
        return SHORTAGE_DECLINED;
    /* Installing the language would not help such a run. */
    if (g_strv_contains((const char *const *)lane->requirements, REQUIRES_OMEGAUP)) {
        *word = REQUIRES_OMEGAUP;
        return SHORTAGE_REQUIREMENT;
    }
    for (char **requirement = lane->requirements; *requirement; requirement++) {
        if (!g_hash_table_find(runners, meets_one, *requirement)) {
            *word = *requirement;
            return SHORTAGE_REQUIREMENT;
        }
    }
    return SHORTAGE_COMBINATION;
}
