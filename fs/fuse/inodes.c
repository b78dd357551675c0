/* The inodes that the kernel knows, and their attributes.
 *
 * The kernel forgets an inode only when it is short of memory, so a walk through a large tree would fill ours. We drop
 * the least recently used instead. A request about one of those gets ESTALE, and the kernel then looks the whole path
 * up again. That cannot help a process that starts from the inode itself, so open and working folders are never
 * dropped. */
#include <errno.h>

#include "fs/fuse/internal.h"

#define MAX_IDLE_INODES 4096

#define FIXED_SECONDS 3600.0

/* A path through a steady folder skips its lookup. Whether it is still there is asked whenever that matters: by stat
 * and access, which remember nothing of it, and by any call on what it holds. */
#define STEADY_SECONDS 60.0

/* A path is always looked up anew, which refreshes its attributes; this only saves asking twice for one stat. */
#define BRIEF_SECONDS 0.000001

static bool is_shared(const char *path, bool is_folder)
{
    return is_folder && !tree_below_tmp(path);
}

static char *make_key(const char *path, bool is_folder, uid_t uid)
{
    if (is_shared(path, is_folder))
        return g_strconcat("/", path, NULL);
    return g_strdup_printf("%u/%s%s", uid, path, is_folder ? "/" : "");
}

static void leave_idle(FuseDoor *door, Inode *inode)
{
    if (inode->idle.data)
        g_queue_unlink(&door->idle_inodes, &inode->idle);
    inode->idle.data = NULL;
}

/* inotify watches these by their inode, and nothing tells us of a watch. */
static bool may_be_watched(const Inode *inode)
{
    const char *path = tree_within_contest(inode->path);
    return inode->is_folder && (g_str_has_prefix(path, "verdicts") || g_str_has_prefix(path, "results"));
}

/* Makes it the last to be dropped. */
static void mark_used(FuseDoor *door, Inode *inode)
{
    leave_idle(door, inode);
    if (inode == &door->root || inode->users || inode->fixed || may_be_watched(inode))
        return;
    inode->idle.data = inode;
    g_queue_push_tail_link(&door->idle_inodes, &inode->idle);
}

Inode *inode_of(fuse_req_t req, fuse_ino_t ino)
{
    FuseDoor *door = door_of(req);
    Inode *inode = ino == FUSE_ROOT_ID ? &door->root : g_hash_table_lookup(door->all_inodes, &ino);
    if (inode)
        mark_used(door, inode);
    else
        reply_sent(fuse_reply_err(req, ESTALE));
    return inode;
}

char *inode_child(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    const Inode *folder = inode_of(req, parent);
    return folder ? tree_join(folder->path, name) : NULL;
}

Inode *inode_find(FuseDoor *door, const char *path, bool is_folder, uid_t uid)
{
    g_autofree char *key = make_key(path, is_folder, uid);
    return g_hash_table_lookup(door->inodes, key);
}

void inode_move(FuseDoor *door, Inode *inode, const char *path)
{
    if (inode->key)
        g_hash_table_remove(door->inodes, inode->key);
    g_clear_pointer(&inode->key, g_free);
    if (!path)
        return;
    Inode *before = inode_find(door, path, inode->is_folder, inode->uid);
    if (before)
        inode_move(door, before, NULL);
    g_free(inode->path);
    inode->path = g_strdup(path);
    inode->key = make_key(path, inode->is_folder, inode->uid);
    g_hash_table_insert(door->inodes, inode->key, inode);
}

void inodes_move_below(FuseDoor *door, const char *from, const char *to, uid_t uid)
{
    g_autofree char *prefix = make_key(from, true, uid);
    g_autoptr(GList) inodes = g_hash_table_get_values(door->inodes);
    for (GList *at = inodes; at; at = at->next) {
        Inode *inode = at->data;
        if (!inode->key || !g_str_has_prefix(inode->key, prefix))
            continue;
        g_autofree char *path = g_strconcat(to, inode->path + strlen(from), NULL);
        inode_move(door, inode, path);
    }
}

void inode_free(void *data)
{
    Inode *inode = data;
    g_queue_clear(&inode->writers);
    g_free(inode->path);
    g_free(inode->key);
    g_free(inode->kept_path);
    g_free(inode);
}

void inodes_keep_folder(FuseDoor *door, const char *path, int change)
{
    g_autofree char *folder = g_strdup(path);
    while (*folder) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(door->kept_paths, folder)) + change;
        if (count > 0) {
            g_hash_table_insert(door->kept_paths, g_strdup(folder), GINT_TO_POINTER(count));
        } else {
            g_hash_table_remove(door->kept_paths, folder);
            Inode *inode = inode_find(door, folder, true, 0);
            if (inode)
                mark_used(door, inode);
        }
        char *slash = strrchr(folder, '/');
        *(slash ? slash : folder) = '\0';
    }
}

static void drop(FuseDoor *door, Inode *inode)
{
    inode_move(door, inode, NULL);
    leave_idle(door, inode);
    if (inode->kept_path)
        inodes_keep_folder(door, inode->kept_path, -1);
    g_hash_table_remove(door->all_inodes, &inode->number);
}

/* A folder that must be kept only leaves the queue. It comes back when it need not be. */
static void drop_oldest(FuseDoor *door)
{
    while (door->idle_inodes.length > MAX_IDLE_INODES) {
        Inode *inode = door->idle_inodes.head->data;
        if (inode->kept_path || (inode->is_folder && g_hash_table_contains(door->kept_paths, inode->path)))
            leave_idle(door, inode);
        else
            drop(door, inode);
    }
}

/* The kernel may forget an inode before it releases the inode's last file. */
void inode_forget(FuseDoor *door, Inode *inode, guint64 lookups)
{
    inode->lookups -= lookups;
    if (inode != &door->root && !inode->lookups && !inode->users)
        drop(door, inode);
}

void inode_use(FuseDoor *door, Inode *inode)
{
    inode->users++;
    leave_idle(door, inode);
}

void inode_release(FuseDoor *door, Inode *inode)
{
    inode->users--;
    mark_used(door, inode);
    inode_forget(door, inode, 0);
}

/* Stable for as long as the path is, which `tail -F` and `cp` check. */
ino_t path_number(const char *path)
{
    guint64 hash = 0xcbf29ce484222325;
    for (; *path; path++)
        hash = (hash ^ (guchar)*path) * 0x100000001b3;
    return hash >> 1 | 2;
}

static mode_t mode_of(const Inode *inode, const TreeStat *stat)
{
    if (inode->is_folder)
        return S_IFDIR | 0755;
    if (inode->is_link)
        return S_IFLNK | 0777;
    return S_IFREG | (stat->writable ? 0644 : 0444);
}

static struct stat attributes(const FuseDoor *door, const Inode *inode, const TreeStat *stat)
{
    struct timespec time = {stat->mtime / G_USEC_PER_SEC, stat->mtime % G_USEC_PER_SEC * 1000};
    return (struct stat){
        .st_ino = path_number(inode->path),
        .st_mode = mode_of(inode, stat),
        .st_nlink = 1,
        .st_uid = is_shared(inode->path, inode->is_folder) ? door->uid : inode->uid,
        .st_gid = door->gid,
        .st_size = stat->size,
        .st_blocks = (stat->size + 511) / 512,
        .st_atim = time,
        .st_mtim = time,
        .st_ctim = time,
    };
}

static double attribute_life(const TreeStat *stat)
{
    bool grows = stat->kind == TREE_RANGED && !stat->writable;
    return stat->fixed ? FIXED_SECONDS : stat->steady || grows ? 0 : BRIEF_SECONDS;
}

void reply_attributes(fuse_req_t req, const Inode *inode, const TreeStat *stat)
{
    struct stat info = attributes(door_of(req), inode, stat);
    reply_sent(fuse_reply_attr(req, &info, attribute_life(stat)));
}

/* An inode whose readers have another version is left to them. */
static bool is_reusable(const Inode *inode, const TreeStat *stat)
{
    if (!inode || inode->is_link != stat->is_link)
        return false;
    return !inode->readers || (inode->pinned.size == stat->size && inode->pinned.mtime == stat->mtime);
}

Inode *inode_enter(fuse_req_t req, const char *path, const TreeStat *stat, struct fuse_entry_param *entry)
{
    FuseDoor *door = door_of(req);
    bool is_folder = stat->kind == TREE_FOLDER;
    uid_t uid = fuse_req_ctx(req)->uid;
    Inode *inode = inode_find(door, path, is_folder, uid);
    if (!is_reusable(inode, stat)) {
        inode = g_new(Inode, 1);
        *inode = (Inode){++door->last_number, .uid = uid, .is_folder = is_folder, .is_link = stat->is_link};
        g_hash_table_insert(door->all_inodes, &inode->number, inode);
        inode_move(door, inode, path);
    }
    inode->lookups++;
    inode->kind = stat->kind;
    inode->fixed = stat->fixed;
    mark_used(door, inode);
    drop_oldest(door);
    *entry = (struct fuse_entry_param){
        .ino = inode->number,
        .attr = attributes(door, inode, stat),
        .attr_timeout = attribute_life(stat),
        .entry_timeout = stat->fixed    ? FIXED_SECONDS
                         : stat->steady ? STEADY_SECONDS
                                        : 0,
    };
    return inode;
}
