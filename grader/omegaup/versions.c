/* The two caches of fetched problems. */
#include "grader/omegaup/versions.h"

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/cache/cache.h"
#include "grader/core/lookup.h"
#include "grader/store/store.h"

#define MEMORY_ROOM (4 * MIB)
#define MEMORY_PER_PROBLEM 512
#define MEMORY_PER_CASE 192

/* A version's settings.json, in memory. */
typedef struct {
    char *key; /* ALIAS/VERSION */
    gint64 size;
    Problem *problem;
    GList link;
} OpenVersion;

struct Versions {
    Site *site;
    char *folder;
    Cache *disk;      /* NULL until it could be opened */
    gint64 disk_size; /* as last measured, plus what has been fetched since */
    GHashTable *open; /* OpenVersion by key */
    GQueue order;     /* of the same; the least recently used is first */
    gint64 memory_size;
};

static void open_version_free(void *data)
{
    OpenVersion *version = data;
    problem_unref(version->problem);
    g_free(version->key);
    g_free(version);
}

void versions_add(Versions *versions, const char *version)
{
    g_autofree char *folder = g_build_filename(versions->folder, version, NULL);
    versions->disk_size += file_tree_size(folder);
}

static void remove_all_but_versions(const char *folder)
{
    g_auto(GStrv) names = file_list(folder, NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autoptr(GError) error = NULL;
        if (!problem_is_version(*name) && !file_remove_tree(path, &error))
            g_warning("%s", error->message);
    }
}

/* It has no capacity of its own: only versions_trim knows which versions may go. */
static bool open_disk(Versions *versions, GError **error)
{
    if (versions->disk)
        return true;
    versions->disk = cache_open(versions->folder, "", G_MAXINT64, error);
    if (!versions->disk)
        return false;
    versions->disk_size = cache_trim(versions->disk, G_MAXINT64, NULL, NULL);
    return true;
}

Versions *versions_new(Site *site)
{
    Versions *versions = g_new0(Versions, 1);
    versions->site = site;
    versions->folder = g_build_filename(core_settings(site->core)->state, STORE_FETCHED, NULL);
    versions->open = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, open_version_free);
    remove_all_but_versions(versions->folder);
    g_autoptr(GError) error = NULL;
    if (!open_disk(versions, &error))
        g_warning("%s", error->message);
    return versions;
}

void versions_free(Versions *versions)
{
    g_clear_pointer(&versions->disk, cache_free);
    g_hash_table_unref(versions->open);
    g_free(versions->folder);
    g_free(versions);
}

static void remember(Versions *versions, const char *key, Problem *problem)
{
    OpenVersion *added = g_new(OpenVersion, 1);
    *added = (OpenVersion){.key = g_strdup(key),
                           .size = MEMORY_PER_PROBLEM + MEMORY_PER_CASE * (gint64)problem->plan.case_count,
                           .problem = problem_ref(problem),
                           .link.data = added};
    g_hash_table_insert(versions->open, added->key, added);
    g_queue_push_tail_link(&versions->order, &added->link);
    versions->memory_size += added->size;
    while (versions->memory_size > MEMORY_ROOM) {
        OpenVersion *oldest = g_queue_pop_head_link(&versions->order)->data;
        versions->memory_size -= oldest->size;
        g_hash_table_remove(versions->open, oldest->key);
    }
}

static Problem *read_problem(Versions *versions, const char *key, const char *folder, GError **error)
{
    OpenVersion *known = g_hash_table_lookup(versions->open, key);
    if (known) {
        g_queue_unlink(&versions->order, &known->link);
        g_queue_push_tail_link(&versions->order, &known->link);
        return problem_ref(known->problem);
    }
    g_autoptr(GError) cause = NULL;
    Problem *problem = problem_open(folder, &cause);
    if (!problem) {
        fail(error, ERROR_FAILED, "%s Remove %s to have it fetched again.", cause->message, folder);
        return NULL;
    }
    remember(versions, key, problem);
    return problem;
}

Problem *versions_open(Versions *versions, const char *alias, const char *version, GError **error)
{
    if (!problem_is_version(version)) {
        fail(error, ERROR_INVALID, "Runs.version is not a git tree's id of 40 hex digits.");
        return NULL;
    }
    if (!open_disk(versions, error))
        return NULL;
    g_autofree char *key = g_strconcat(alias, "/", version, NULL);
    g_autoptr(CacheEntry) entry = cache_find(versions->disk, version);
    if (!entry) {
        fail(error, ERROR_NOT_FOUND, "%s has not been fetched.", key);
        return NULL;
    }
    return read_problem(versions, key, entry->path, error);
}

static void list_needed(Core *core, void *data)
{
    GHashTable **needed = data;
    *needed = core_versions_in_use(core);
}

static bool is_needed(const char *version, gint64 used_at, void *needed)
{
    return g_hash_table_contains(needed, version);
}

bool versions_trim(Versions *versions)
{
    gint64 room = core_settings(versions->site->core)->input_cache;
    if (!versions->disk || versions->disk_size <= room)
        return true;
    /* omegaUp's runs are queued by this thread, so none comes to need a version between the list and the eviction. */
    g_autoptr(GHashTable) needed = NULL;
    if (site_ask(versions->site, list_needed, &needed, NULL) && needed)
        versions->disk_size = cache_trim(versions->disk, room, is_needed, needed);
    return versions->disk_size <= room;
}
