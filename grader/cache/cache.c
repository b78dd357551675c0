/* The cache's locking, publishing and eviction. */
#include "grader/cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "grader/base/digest.h"
#include "grader/base/error.h"
#include "grader/base/file.h"
#include "grader/store/atomic.h"

#define POLL_TIME (20 * G_TIME_SPAN_MILLISECOND)

struct Cache {
    char *folder, *staging;
    gint64 capacity;
};

typedef struct {
    const char *key;
    gint64 size, used_at;
} Resident;

/* Locks the folder that has this path now, without waiting. Sets errno: EWOULDBLOCK, ENOENT, ... */
static CacheEntry *lock_entry(const char *parent, const char *name, int mode)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat held, named;
    if (fd < 0 || flock(fd, mode | LOCK_NB) != 0 || fstat(fd, &held) != 0 || stat(path, &named) != 0)
        return NULL;
    if (held.st_ino != named.st_ino) {
        errno = ENOENT;
        return NULL;
    }
    CacheEntry *entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){.path = g_steal_pointer(&path), .lock = g_steal_fd(&fd)};
    return entry;
}

void cache_entry_free(CacheEntry *entry)
{
    g_autoptr(GError) error = NULL;
    if (!entry->kept && !file_remove_tree(entry->path, &error))
        g_warning("%s", error->message);
    fd_clear(&entry->lock);
    g_free(entry->path);
    g_free(entry);
}

static void remove_if_abandoned(const Cache *cache, const char *name)
{
    CacheEntry *entry = lock_entry(cache->staging, name, LOCK_EX);
    if (entry)
        cache_entry_free(entry);
}

Cache *cache_open(const char *parent, const char *name, gint64 capacity, GError **error)
{
    g_autofree char *staging = g_build_filename(parent, name, ".new", NULL);
    if (g_mkdir_with_parents(staging, 0700) != 0 || access(staging, W_OK) != 0) {
        fail(error, ERROR_FAILED, "Cannot write in %s: %s. Point the setting `cache` at a folder of yours.", staging,
             g_strerror(errno));
        return NULL;
    }
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){g_build_filename(parent, name, NULL), g_steal_pointer(&staging), capacity};
    g_auto(GStrv) leftovers = file_list(cache->staging, NULL);
    for (char **leftover = leftovers; leftover && *leftover; leftover++)
        remove_if_abandoned(cache, *leftover);
    return cache;
}

void cache_free(Cache *cache)
{
    g_free(cache->folder);
    g_free(cache->staging);
    g_free(cache);
}

CacheEntry *cache_find(const Cache *cache, const char *key)
{
    CacheEntry *entry = cache->capacity > 0 ? lock_entry(cache->folder, key, LOCK_SH) : NULL;
    if (!entry)
        return NULL;
    entry->kept = true;
    if (futimens(entry->lock, NULL) != 0)
        g_debug("Cannot mark %s as used: %s", entry->path, g_strerror(errno));
    return entry;
}

static CacheEntry *begin(const Cache *cache, const char *name, GError **error)
{
    remove_if_abandoned(cache, name);
    g_autofree char *path = g_build_filename(cache->staging, name, NULL);
    /* The parents are made again, as users may clear a cache at any time. */
    bool made = g_mkdir_with_parents(cache->staging, 0700) == 0 && mkdir(path, 0700) == 0;
    CacheEntry *entry = made ? lock_entry(cache->staging, name, LOCK_EX) : NULL;
    if (entry)
        return entry;
    if (errno == EEXIST || (made && (errno == EWOULDBLOCK || errno == ENOENT)))
        fail(error, ERROR_BUSY, "%s is being made by another runner.", path);
    else
        fail_errno(error, "Cannot make %s", path);
    return NULL;
}

CacheEntry *cache_claim(const Cache *cache, const char *key, GError **error)
{
    CacheEntry *entry = cache_find(cache, key);
    return entry ? entry : begin(cache, key, error);
}

CacheEntry *cache_obtain(const Cache *cache, const char *key, gint64 patience, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + (cache->capacity > 0 ? patience : 0);
    for (bool alone = false;;) {
        g_autoptr(GError) cause = NULL;
        CacheEntry *entry = alone ? begin(cache, digest_random(16).hex, &cause) : cache_claim(cache, key, &cause);
        if (entry)
            return entry;
        if (error_code(cause) != ERROR_BUSY) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        alone = g_get_monotonic_time() >= deadline;
        if (!alone)
            g_usleep(POLL_TIME);
    }
}

static bool move_entry(CacheEntry *entry, const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    if (rename(entry->path, path) != 0)
        return false;
    g_free(entry->path);
    entry->path = g_steal_pointer(&path);
    return true;
}

/* It leaves its name before it loses a file, so no one finds it half removed. */
static bool evict(const Cache *cache, const char *key)
{
    g_autoptr(CacheEntry) entry = lock_entry(cache->folder, key, LOCK_EX);
    if (entry)
        entry->kept = !move_entry(entry, cache->staging, digest_random(16).hex);
    return entry && !entry->kept;
}

static int by_last_use(const void *a, const void *b)
{
    const Resident *first = a, *second = b;
    return (first->used_at > second->used_at) - (first->used_at < second->used_at);
}

/* Evicts down to three quarters of the capacity, so that it is seldom needed. Returns the size of what is left. */
static gint64 trim(const Cache *cache)
{
    g_auto(GStrv) keys = file_list(cache->folder, NULL);
    g_autoptr(GArray) residents = g_array_new(FALSE, FALSE, sizeof(Resident));
    gint64 total = 0;
    for (char **key = keys; key && *key; key++) {
        g_autofree char *path = g_build_filename(cache->folder, *key, NULL);
        struct stat info;
        if (**key == '.' || stat(path, &info) != 0)
            continue;
        Resident resident = {*key, file_tree_size(path), info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec};
        g_array_append_val(residents, resident);
        total += resident.size;
    }
    g_array_sort(residents, by_last_use);
    for (guint i = 0; i < residents->len && total > cache->capacity / 4 * 3; i++)
        if (evict(cache, g_array_index(residents, Resident, i).key))
            total -= g_array_index(residents, Resident, i).size;
    return total;
}

static bool account(const Cache *cache, gint64 added, GError **error)
{
    g_autofree char *path = g_build_filename(cache->folder, ".usage", NULL);
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    gint64 total = 0;
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0)
        return fail_errno(error, "Cannot lock %s", path);
    bool known = pread(fd, &total, sizeof total, 0) == sizeof total && total >= 0;
    total = known && total <= cache->capacity - added ? total + added : trim(cache);
    return pwrite(fd, &total, sizeof total, 0) == sizeof total || fail_errno(error, "Cannot write %s", path);
}

void cache_keep(const Cache *cache, const char *key, CacheEntry *entry)
{
    gint64 size = file_tree_size(entry->path);
    if (size > cache->capacity)
        return;
    /* The rename needs no sync of its own: losing an entry only repeats work. It fails if another got there first. */
    g_autoptr(GError) error = NULL;
    entry->kept = atomic_sync_tree(entry->path, &error) && flock(entry->lock, LOCK_SH) == 0 &&
                  move_entry(entry, cache->folder, key);
    if ((entry->kept && !account(cache, size, &error)) || error)
        g_warning("%s", error->message);
}
