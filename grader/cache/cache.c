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
#include "grader/cache/folder.h"
#include "grader/cache/seal.h"

#define POLL_TIME (20 * G_TIME_SPAN_MILLISECOND)

struct Cache {
    char *folder, *staging;
    gint64 capacity;
};

typedef struct {
    const char *key;
    gint64 size;
    gint64 used_at; /* real time, in microseconds */
} Resident;

/* Sets errno if not. */
static bool has_its_name(int fd, const char *path)
{
    struct stat held, named;
    if (fstat(fd, &held) != 0 || stat(path, &named) != 0)
        return false;
    errno = ENOENT;
    return held.st_ino == named.st_ino;
}

/* Locks the folder that has this path now, without waiting. Sets errno: EWOULDBLOCK, ENOENT, ... */
static CacheEntry *lock_entry(const char *parent, const char *name, int mode)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, mode | LOCK_NB) != 0 || !has_its_name(fd, path))
        return NULL;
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

static void remove_abandoned(const Cache *cache)
{
    g_auto(GStrv) names = file_list(cache->staging, NULL);
    for (char **name = names; name && *name; name++)
        remove_if_abandoned(cache, *name);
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
    remove_abandoned(cache);
    return cache;
}

void cache_free(Cache *cache)
{
    g_free(cache->folder);
    g_free(cache->staging);
    g_free(cache);
}

bool cache_entry_check(CacheEntry *entry, GError **error)
{
    if (!*entry->stamp.hex)
        return true;
    g_autofree char *name = g_path_get_basename(entry->path);
    return seal_check(entry->path, name, &entry->stamp, error);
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

/* It leaves its name before it loses a file, so no one finds it half removed. The files go when it is freed. */
static bool withdraw(const Cache *cache, CacheEntry *entry)
{
    entry->kept = true;
    if (!has_its_name(entry->lock, entry->path))
        return false;
    if (g_mkdir_with_parents(cache->staging, 0700) != 0 || !move_entry(entry, cache->staging, digest_random(16).hex)) {
        g_warning("Cannot remove %s: %s", entry->path, g_strerror(errno));
        return false;
    }
    entry->kept = false;
    return true;
}

CacheEntry *cache_find(const Cache *cache, const char *key)
{
    if (cache->capacity == 0)
        return NULL;
    g_autoptr(CacheEntry) entry = lock_entry(cache->folder, key, LOCK_SH);
    if (!entry)
        return NULL;
    entry->kept = true;
    g_autoptr(GError) damage = NULL;
    if (!seal_check(entry->path, key, &entry->stamp, &damage)) {
        /* The programs that gradefs 0.1.0 cached have no seal, which is no cause for alarm. */
        if (strlen(key) == SEAL_DIGITS || seal_is_written(entry->path))
            g_warning("%s It is thrown away, to be made or fetched again.", damage->message);
        /* Others may be using it. They find out when they check it at the end of their job. */
        withdraw(cache, entry);
        return NULL;
    }
    if (futimens(entry->lock, NULL) != 0)
        g_debug("Cannot mark %s as used: %s", entry->path, g_strerror(errno));
    return g_steal_pointer(&entry);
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
    CacheEntry *found = cache_find(cache, key);
    if (found)
        return found;
    g_autoptr(CacheEntry) empty = begin(cache, key, error);
    if (!empty)
        return NULL;
    /* Someone else may have finished it between our look and our claim. */
    found = cache_find(cache, key);
    return found ? found : g_steal_pointer(&empty);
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

/* False if it is in use. */
static bool evict(const Cache *cache, const char *key)
{
    g_autoptr(CacheEntry) entry = lock_entry(cache->folder, key, LOCK_EX);
    return entry && withdraw(cache, entry);
}

static int by_last_use(const void *a, const void *b)
{
    const Resident *first = a, *second = b;
    return (first->used_at > second->used_at) - (first->used_at < second->used_at);
}

gint64 cache_trim(const Cache *cache, gint64 room, CacheIsNeeded is_needed, void *data)
{
    remove_abandoned(cache);
    g_auto(GStrv) keys = file_list(cache->folder, NULL);
    g_autoptr(GArray) residents = g_array_new(FALSE, FALSE, sizeof(Resident));
    gint64 total = 0;
    for (char **key = keys; key && *key; key++) {
        g_autofree char *path = g_build_filename(cache->folder, *key, NULL);
        struct stat info;
        if (**key == '.' || stat(path, &info) != 0 || !S_ISDIR(info.st_mode))
            continue;
        gint64 used_at = info.st_mtim.tv_sec * G_USEC_PER_SEC + info.st_mtim.tv_nsec / 1000;
        Resident resident = {*key, file_tree_size(path), used_at};
        g_array_append_val(residents, resident);
        total += resident.size;
    }
    g_array_sort(residents, by_last_use);
    for (guint i = 0; i < residents->len && total > room; i++) {
        const Resident *resident = &g_array_index(residents, Resident, i);
        if (is_needed && is_needed(resident->key, resident->used_at, data))
            continue;
        if (evict(cache, resident->key))
            total -= resident->size;
    }
    return total;
}

static bool account(const Cache *cache, gint64 added, GError **error)
{
    g_autofree char *path = g_build_filename(cache->folder, ".usage", NULL);
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0)
        return fail_errno(error, "Cannot lock %s", path);
    gint64 total = 0;
    bool known = pread(fd, &total, sizeof total, 0) == sizeof total && total >= 0;
    if (known && total <= cache->capacity - added)
        total += added;
    else /* well below the capacity, so that measuring is seldom needed */
        total = cache_trim(cache, cache->capacity / 4 * 3, NULL, NULL);
    if (pwrite(fd, &total, sizeof total, 0) != sizeof total)
        return fail_errno(error, "Cannot write %s", path);
    return true;
}

static bool keep(const Cache *cache, const char *key, CacheEntry *entry, GError **error)
{
    /* Until it is kept it may have another name, which cannot stand for its seal. */
    g_autofree char *name = g_path_get_basename(entry->path);
    if (!seal_write(entry->path, name, SEAL_CONTENT_AND_MODES, &entry->stamp, error))
        return false;
    if (cache->capacity == 0)
        return true;
    if (!folder_sync(entry->path, error))
        return false;
    if (flock(entry->lock, LOCK_SH) != 0)
        return fail_errno(error, "Cannot lock %s", entry->path);
    /* The rename needs no sync of its own: losing an entry only repeats work. It fails if another got there first. */
    entry->kept = move_entry(entry, cache->folder, key);
    if (!entry->kept)
        return true;
    return account(cache, file_tree_size(entry->path), error);
}

void cache_keep(const Cache *cache, const char *key, CacheEntry *entry)
{
    g_autoptr(GError) error = NULL;
    if (!keep(cache, key, entry, &error))
        g_warning("%s", error->message);
}
