/* A size-capped folder of what can be made or fetched again, shared by threads and processes.
 *
 *     FOLDER/KEY/       a whole, sealed and synced entry; its modification time is its last use
 *     FOLDER/.new/NAME/ an entry being made, or one that is used once and never kept
 *     FOLDER/.usage     the entries' total size, so that adding one need not measure the others
 *
 * Whoever makes an entry holds an exclusive flock on its folder, and whoever uses one a shared flock. So nothing is
 * evicted while in use, and what a killed process left in .new is known by having no lock. An entry is
 * checked against its seal whenever it is found, and a damaged one is thrown away. */
#pragma once

#include <stdbool.h>

#include "grader/base/digest.h"

typedef struct Cache Cache;

typedef struct {
    char *path;
    int lock;
    bool kept;    /* it is whole and has its key's name; otherwise it goes when it is freed */
    Digest stamp; /* of its files when it was found or sealed; see seal.h */
} CacheEntry;

/* With a capacity of 0, nothing is found and nothing is kept. */
Cache *cache_open(const char *parent, const char *name, gint64 capacity, GError **error);
void cache_free(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_free)

/* The kept entry for a key; NULL if there is none, or it was damaged. */
CacheEntry *cache_find(const Cache *cache, const char *key);

/* The kept entry, or else an empty one to fill; ERROR_BUSY while someone else is filling one for this key. */
CacheEntry *cache_claim(const Cache *cache, const char *key, GError **error);

/* The same, but it waits up to `patience` microseconds for that someone, and then gives an empty entry anyway. */
CacheEntry *cache_obtain(const Cache *cache, const char *key, gint64 patience, GError **error);

/* Seals a filled entry and keeps it if it can, evicting the least recently used. Kept or not, the entry stays usable.
 */
void cache_keep(const Cache *cache, const char *key, CacheEntry *entry);

/* For a cache whose entries are published, or used without a lock, by other means. Evicts the least recently used
 * until the rest fit in `room`, but none for which `is_needed` says true. Returns the size of what is left. */
typedef bool (*CacheIsNeeded)(const char *key, gint64 used_at /* real time, in microseconds */, void *data);
gint64 cache_trim(const Cache *cache, gint64 room, CacheIsNeeded is_needed, void *data);

/* Fails if the entry has been damaged or replaced since it was found or sealed. */
bool cache_entry_check(CacheEntry *entry, GError **error);

void cache_entry_free(CacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, cache_entry_free)
