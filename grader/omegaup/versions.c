/* The two caches of fetched problems. */
#include "grader/omegaup/versions.h"

#include <stdio.h>
#include <sys/stat.h>

#include "grader/base/file.h"
#include "grader/base/units.h"
#include "grader/core/lookup.h"
#include "grader/store/store.h"

#define MEMORY_ROOM (4 * MIB)
#define MEMORY_PER_PROBLEM 512
#define MEMORY_PER_CASE 192

typedef struct {
    char *key;
    gint64 size;
    Problem *problem; /* only in memory's cache */
    GList link;
} Item;

typedef struct {
    GHashTable *items; /* by key */
    GQueue order;      /* the least recently used is first */
    gint64 size;
} Cache;

struct Versions {
    Site *site;
    char *folder;
    Cache disk;   /* by version */
    Cache memory; /* by ALIAS/VERSION */
};

static void item_free(void *data)
{
    Item *item = data;
    g_clear_pointer(&item->problem, problem_unref);
    g_free(item->key);
    g_free(item);
}

static Item *cache_use(Cache *cache, const char *key)
{
    Item *item = g_hash_table_lookup(cache->items, key);
    if (item) {
        g_queue_unlink(&cache->order, &item->link);
        g_queue_push_tail_link(&cache->order, &item->link);
    }
    return item;
}

static Item *cache_add(Cache *cache, const char *key, gint64 size)
{
    Item *item = g_new(Item, 1);
    *item = (Item){.key = g_strdup(key), .size = size, .link.data = item};
    g_hash_table_insert(cache->items, item->key, item);
    g_queue_push_tail_link(&cache->order, &item->link);
    cache->size += size;
    return item;
}

static void cache_remove(Cache *cache, Item *item)
{
    cache->size -= item->size;
    g_queue_unlink(&cache->order, &item->link);
    g_hash_table_remove(cache->items, item->key);
}

void versions_add(Versions *versions, const char *version)
{
    g_autofree char *folder = g_build_filename(versions->folder, version, NULL);
    if (!cache_use(&versions->disk, version))
        cache_add(&versions->disk, version, file_tree_size(folder));
}

static void discard(const char *folder)
{
    g_autoptr(GError) error = NULL;
    if (!file_remove_tree(folder, &error))
        g_warning("%s", error->message);
}

static void take_stock(Versions *versions)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) names = file_list(versions->folder, &error);
    if (!names && error_code(error) != ERROR_NOT_FOUND)
        g_warning("%s", error->message);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(versions->folder, *name, NULL);
        if (problem_is_version(*name))
            versions_add(versions, *name);
        else
            discard(path);
    }
}

Versions *versions_new(Site *site)
{
    Versions *versions = g_new0(Versions, 1);
    versions->site = site;
    versions->folder = g_build_filename(core_settings(site->core)->state, STORE_FETCHED, NULL);
    versions->disk.items = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, item_free);
    versions->memory.items = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, item_free);
    take_stock(versions);
    return versions;
}

void versions_free(Versions *versions)
{
    g_hash_table_unref(versions->disk.items);
    g_hash_table_unref(versions->memory.items);
    g_free(versions->folder);
    g_free(versions);
}

static Problem *read_problem(Cache *memory, const char *key, const char *folder, GError **error)
{
    const Item *known = cache_use(memory, key);
    if (known)
        return problem_ref(known->problem);
    g_autoptr(GError) cause = NULL;
    Problem *problem = problem_open(folder, &cause);
    if (!problem) {
        fail(error, ERROR_FAILED, "%s Remove %s to have it fetched again.", cause->message, folder);
        return NULL;
    }
    gint64 size = MEMORY_PER_PROBLEM + MEMORY_PER_CASE * (gint64)problem->plan.case_count;
    cache_add(memory, key, size)->problem = problem_ref(problem);
    while (memory->size > MEMORY_ROOM)
        cache_remove(memory, g_queue_peek_head(&memory->order));
    return problem;
}

Problem *versions_open(Versions *versions, const char *alias, const char *version, GError **error)
{
    if (!problem_is_version(version)) {
        fail(error, ERROR_INVALID, "Runs.version is not a git tree's id of 40 hex digits.");
        return NULL;
    }
    g_autofree char *folder = g_build_filename(versions->folder, version, NULL);
    g_autofree char *key = g_strconcat(alias, "/", version, NULL);
    Item *stored = cache_use(&versions->disk, version);
    if (stored && g_file_test(folder, G_FILE_TEST_IS_DIR))
        return read_problem(&versions->memory, key, folder, error);
    if (stored)
        cache_remove(&versions->disk, stored);
    fail(error, ERROR_NOT_FOUND, "%s has not been fetched.", key);
    return NULL;
}

typedef struct {
    Versions *versions;
    gint64 room;
    GPtrArray *moved; /* the folders' new paths */
} Eviction;

static void move_aside(Eviction *eviction, Item *item)
{
    Versions *versions = eviction->versions;
    g_autofree char *folder = g_build_filename(versions->folder, item->key, NULL);
    g_autofree char *aside = g_strdup_printf("%s/.evicted-%s", versions->folder, item->key);
    if (rename(folder, aside) != 0 && errno != ENOENT) {
        g_warning("Cannot remove %s: %s", folder, g_strerror(errno));
        return;
    }
    g_ptr_array_add(eviction->moved, g_steal_pointer(&aside));
    cache_remove(&versions->disk, item);
}

/* On the core's thread, while the loader's waits: so no run comes to need a version between the look and the move. */
static void move_unused_aside(Core *core, void *data)
{
    Eviction *eviction = data;
    Cache *disk = &eviction->versions->disk;
    g_autoptr(GHashTable) in_use = core_versions_in_use(core);
    if (!core_check(core, NULL))
        return;
    for (GList *at = disk->order.head; at && disk->size > eviction->room && eviction->moved->len < SITE_BATCH;) {
        Item *item = at->data;
        at = at->next;
        if (!g_hash_table_contains(in_use, item->key))
            move_aside(eviction, item);
    }
}

bool versions_trim(Versions *versions)
{
    g_autoptr(GPtrArray) moved = g_ptr_array_new_with_free_func(g_free);
    Eviction eviction = {versions, core_settings(versions->site->core)->input_cache, moved};
    if (versions->disk.size > eviction.room)
        site_ask(versions->site, move_unused_aside, &eviction, NULL);
    for (guint i = 0; i < moved->len; i++)
        discard(moved->pdata[i]);
    return versions->disk.size <= eviction.room;
}
