/* Problems: which version is current, the versions that are in memory, and uploads in progress. */
#include "grader/base/text.h"
#include "grader/core/internal.h"
#include "grader/store/store.h"

#define CACHED_VERSIONS 512
#define ALIASES_LISTED 40

typedef struct {
    Change change;
    char *alias, *name;
    Problem *version;
    bool from_folder;
} Install;

/* The open uploads of one problem. */
typedef struct {
    int count;
    gint64 began;
} Uploads;

GStrv core_problems(Core *core)
{
    return store_problems(core->db);
}

char *core_problem_version(Core *core, const char *alias)
{
    return store_problem_version(core->db, alias);
}

GHashTable *core_versions_in_use(Core *core)
{
    GHashTable *versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store_versions_in_use(core->db, versions);
    return versions;
}

static Problem *open_version(Core *core, const char *version, GError **error)
{
    static const char *const STORES[] = {STORE_PROBLEMS, STORE_FETCHED, STORE_TMP "/" EPHEMERAL_FOLDER};
    for (size_t i = 0; version && problem_is_version(version) && i < G_N_ELEMENTS(STORES); i++) {
        g_autofree char *folder = g_build_filename(core->settings->state, STORES[i], version, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return problem_open(folder, error);
    }
    fail(error, ERROR_NOT_FOUND, "The grader does not have the problem version %s.", version ? version : "");
    return NULL;
}

Problem *core_problem(Core *core, const char *version, GError **error)
{
    Problem *problem = version ? g_hash_table_lookup(core->problems, version) : NULL;
    if (!problem) {
        problem = open_version(core, version, error);
        if (!problem)
            return NULL;
        if (g_hash_table_size(core->problems) >= CACHED_VERSIONS)
            g_hash_table_remove_all(core->problems);
        g_hash_table_insert(core->problems, problem->version, problem);
    }
    return problem_ref(problem);
}

void problem_forget(Core *core, const char *version)
{
    g_hash_table_remove(core->problems, version);
}

/* Equal for names that differ only in letter case, or in how their accents are encoded. */
static char *folded(const char *alias)
{
    g_autofree char *valid = g_utf8_make_valid(alias, -1);
    g_autofree char *plain = g_utf8_casefold(valid, -1);
    return g_utf8_normalize(plain, -1, G_NORMALIZE_DEFAULT);
}

static void refuse_alias(const char *typed, GStrv known, GError **error)
{
    g_autofree char *shown = text_visible(typed, -1);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *nearest = text_nearest(typed, (const char *const *)known);
    if (nearest)
        g_string_printf(text, " Did you mean \"%s\"?", nearest);
    guint count = g_strv_length(known);
    g_string_append(text, count ? " The problems are: " : " No problem is installed yet");
    for (guint i = 0; i < MIN(count, ALIASES_LISTED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", known[i]);
    if (count > ALIASES_LISTED)
        g_string_append_printf(text, " and %u more in problems/", count - ALIASES_LISTED);
    fail(error, ERROR_INVALID, "There is no problem \"%s\".%s.", shown, text->str);
}

char *problem_alias(Core *core, const char *typed, GError **error)
{
    g_autofree char *version = store_problem_version(core->db, typed);
    if (version)
        return g_strdup(typed);
    g_auto(GStrv) known = store_problems(core->db);
    g_autofree char *wanted = folded(typed);
    const char *match = NULL;
    unsigned matches = 0;
    for (char **alias = known; *alias; alias++) {
        g_autofree char *candidate = folded(*alias);
        if (g_str_equal(candidate, wanted)) {
            match = *alias;
            matches++;
        }
    }
    if (matches == 1)
        return g_strdup(match);
    refuse_alias(typed, known, error);
    return NULL;
}

static void count_upload(Core *core, const char *alias, int change)
{
    g_autofree char *key = folded(alias);
    Uploads *uploads = g_hash_table_lookup(core->uploads, key);
    if (!uploads) {
        uploads = g_memdup2(&(Uploads){.began = core->clock()}, sizeof(Uploads));
        g_hash_table_insert(core->uploads, g_strdup(key), uploads);
    }
    if ((uploads->count += change) == 0)
        g_hash_table_remove(core->uploads, key);
}

bool problem_is_uploading(Core *core, const char *alias)
{
    g_autofree char *key = g_hash_table_size(core->uploads) ? folded(alias) : NULL;
    return key && g_hash_table_contains(core->uploads, key);
}

gint64 problem_upload_began(Core *core, const char *alias)
{
    g_autofree char *key = folded(alias);
    return ((const Uploads *)g_hash_table_lookup(core->uploads, key))->began;
}

void core_upload_begin(Core *core, const char *alias)
{
    count_upload(core, alias, 1);
}

void core_upload_end(Core *core, const char *alias)
{
    count_upload(core, alias, -1);
    drops_release(core, core->clock());
}

static void apply_install(Core *core, Change *change)
{
    const Install *install = (Install *)change;
    const char *version = install->version->version;
    name_clear_refusal(core, "", install->name);
    g_autofree char *from_folder = store_problem_from_folder(core->db, install->alias);
    if (install->from_folder && g_strcmp0(from_folder, version) == 0)
        return;
    g_autofree char *current = store_problem_version(core->db, install->alias);
    store_set_problem(core->db, install->alias, version, install->from_folder ? version : NULL);
    if (g_strcmp0(current, version) != 0)
        ledger_add(core->ledger, "problem", 0, "", install->name,
                   json_pack("{ss ss sI}", "problem", install->alias, "version", version, "cases",
                             (json_int_t)install->version->plan.case_count));
}

static void settle_install(Core *core, Change *change)
{
    Install *install = (Install *)change;
    g_autofree char *key = name_key("", install->name);
    if (change->stored)
        g_hash_table_remove(core->unstored_refusals, key);
    g_free(install->alias);
    g_free(install->name);
    problem_unref(install->version);
}

void core_install(Core *core, const char *alias, const char *name, Problem *version, bool from_folder, CoreDone done,
                  void *data)
{
    Install *install = g_new(Install, 1);
    *install = (Install){{apply_install, settle_install, done, data},
                         g_strdup(alias),
                         g_strdup(name),
                         problem_ref(version),
                         from_folder};
    change_park(core, &install->change);
}
