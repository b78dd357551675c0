/* Problems: which version is current, the versions that are in memory, and uploads in progress. */
#include "grader/core/problems.h"

#include "grader/base/text.h"
#include "grader/core/ephemeral.h"
#include "grader/store/store.h"

#define CACHED_VERSIONS 512
#define ALIASES_LISTED 40

/* The open uploads of one problem. */
typedef struct {
    int count;
    gint64 began; /* monotonic, in microseconds */
} Uploads;

struct ProblemCache {
    GHashTable *versions;
    GHashTable *uploads; /* by the folded alias */
};

ProblemCache *problems_new(void)
{
    ProblemCache *cache = g_new(ProblemCache, 1);
    cache->versions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)problem_unref);
    cache->uploads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return cache;
}

void problems_free(ProblemCache *cache)
{
    g_hash_table_unref(cache->versions);
    g_hash_table_unref(cache->uploads);
    g_free(cache);
}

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

char *version_folder(const Core *core, const char *version)
{
    static const char *const STORES[] = {STORE_PROBLEMS, STORE_FETCHED};
    if (!version || !problem_is_version(version))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(STORES); i++) {
        g_autofree char *folder = g_build_filename(core->settings->state, STORES[i], version, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

Problem *core_problem(Core *core, const char *version, GError **error)
{
    GHashTable *versions = core->problems->versions;
    Problem *problem = version ? g_hash_table_lookup(versions, version) : NULL;
    if (problem)
        return problem_ref(problem);
    g_autofree char *folder = version_folder(core, version);
    if (!folder) {
        problem = version ? ephemeral_problem(core, version) : NULL;
        if (!problem)
            fail(error, ERROR_NOT_FOUND, "The grader does not have the problem version %s.", version ? version : "");
        return problem;
    }
    problem = problem_open(folder, error);
    if (problem)
        problems_keep(core, problem);
    return problem;
}

void problems_keep(Core *core, Problem *problem)
{
    GHashTable *versions = core->problems->versions;
    if (g_hash_table_size(versions) >= CACHED_VERSIONS)
        g_hash_table_remove_all(versions);
    g_hash_table_replace(versions, problem->version, problem_ref(problem));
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
    g_autofree char *shown = text_quote(typed);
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

char *problem_alias(Db *db, const char *typed, GError **error)
{
    /* A contest's problems, which have a slash, cannot be reached from outside it. */
    g_autofree char *version = strchr(typed, '/') ? NULL : store_problem_version(db, typed);
    if (version)
        return g_strdup(typed);
    g_auto(GStrv) known = store_problems(db);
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

void problem_count_upload(Core *core, const char *alias, int change)
{
    g_autofree char *key = folded(alias);
    Uploads *uploads = g_hash_table_lookup(core->problems->uploads, key);
    if (!uploads) {
        uploads = g_memdup2(&(Uploads){.began = core_now(core)}, sizeof(Uploads));
        g_hash_table_insert(core->problems->uploads, g_strdup(key), uploads);
    }
    uploads->count += change;
    if (uploads->count == 0)
        g_hash_table_remove(core->problems->uploads, key);
}

bool problem_is_uploading(Core *core, const char *alias)
{
    g_autofree char *key = g_hash_table_size(core->problems->uploads) ? folded(alias) : NULL;
    return key && g_hash_table_contains(core->problems->uploads, key);
}

gint64 problem_upload_began(Core *core, const char *alias)
{
    g_autofree char *key = folded(alias);
    return ((const Uploads *)g_hash_table_lookup(core->problems->uploads, key))->began;
}
