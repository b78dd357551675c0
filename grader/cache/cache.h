/* A size-capped folder of things that compilers made, shared by threads and processes.
 *
 *     FOLDER/KEY/       a whole, synced entry; its modification time is its last use
 *     FOLDER/.new/NAME/ an entry being made, or one that is used once and never kept
 *     FOLDER/.usage     the entries' total size, so that adding one need not measure the others
 *
 * Whoever makes an entry holds an exclusive flock on its folder, and whoever uses one a shared flock. So nothing is
 * evicted while in use, and what a killed process left in .new is known by having no lock. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Cache Cache;

typedef struct {
    char *path;
    int lock;
    bool kept; /* it is whole and has its key's name; otherwise it goes when it is freed */
} CacheEntry;

/* With a capacity of 0, nothing is found and nothing is kept. */
Cache *cache_open(const char *parent, const char *name, gint64 capacity, GError **error);
void cache_free(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_free)

/* The kept entry for a key, or NULL. */
CacheEntry *cache_find(const Cache *cache, const char *key);

/* The kept entry, or else an empty one to fill; ERROR_BUSY while someone else is filling one for this key. */
CacheEntry *cache_claim(const Cache *cache, const char *key, GError **error);

/* The same, but it waits up to `patience` microseconds for that someone, and then gives an empty entry anyway. */
CacheEntry *cache_obtain(const Cache *cache, const char *key, gint64 patience, GError **error);

/* Keeps a filled entry if it can, evicting the least recently used. Kept or not, the entry stays usable. */
void cache_keep(const Cache *cache, const char *key, CacheEntry *entry);

void cache_entry_free(CacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, cache_entry_free)
