/* One copy of some bytes for all their readers. */
#include "grader/base/share.h"

#include "grader/base/units.h"

/* Giving back more than this takes long enough for a thread's other clients to notice. */
#define SLOW_TO_FREE (4 * MIB)

typedef struct {
    char *key;
    GBytes *content;
    unsigned readers;
} Share;

static GMutex lock;
static GHashTable *shares; /* by key; NULL until the first */

static void *share_free(void *data)
{
    Share *share = data;
    g_bytes_unref(share->content);
    g_free(share->key);
    g_free(share);
    return NULL;
}

static void release(void *data)
{
    Share *share = data;
    g_mutex_lock(&lock);
    unsigned readers = --share->readers;
    if (readers == 0)
        g_hash_table_remove(shares, share->key);
    g_mutex_unlock(&lock);
    if (readers > 0)
        return;
    GThread *thread = NULL;
    if ((gint64)g_bytes_get_size(share->content) > SLOW_TO_FREE)
        thread = g_thread_try_new("free", share_free, share, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        share_free(share);
}

/* With the lock. */
static GBytes *add_reader(Share *share)
{
    share->readers++;
    size_t size = 0;
    const void *data = g_bytes_get_data(share->content, &size);
    return g_bytes_new_with_free_func(data, size, release, share);
}

GBytes *share_find(const char *key)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Share *share = shares ? g_hash_table_lookup(shares, key) : NULL;
    return share ? add_reader(share) : NULL;
}

GBytes *share_add(const char *key, GBytes *content)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!shares)
        shares = g_hash_table_new(g_str_hash, g_str_equal);
    Share *share = g_hash_table_lookup(shares, key);
    if (!share) {
        share = g_new(Share, 1);
        *share = (Share){g_strdup(key), g_bytes_ref(content)};
        g_hash_table_insert(shares, share->key, share);
    }
    return add_reader(share);
}

unsigned share_count(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return shares ? g_hash_table_size(shares) : 0;
}
