/* The inodes that the kernel knows, and their attributes. */
#include "fs/fuse/internal.h"

#define FIXED_SECONDS 3600.0

/* A path through a steady folder skips its lookup. Whether it is still there is asked whenever that matters: by stat
 * and access, which remember nothing of it, and by any call on what it holds. */
#define STEADY_SECONDS 60.0

/* A path is always looked up anew, which refreshes its attributes; this only saves asking twice for one stat. */
#define BRIEF_SECONDS 0.000001

static char *make_key(const char *path, bool is_folder, uid_t uid)
{
    return is_folder ? g_strconcat("/", path, NULL) : g_strdup_printf("%u/%s", uid, path);
}

Inode *inode_of(fuse_req_t req, fuse_ino_t ino)
{
    return ino == FUSE_ROOT_ID ? &door_of(req)->root : GSIZE_TO_POINTER(ino);
}

char *inode_child(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    return tree_join(inode_of(req, parent)->path, name);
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

void inode_free(void *data)
{
    Inode *inode = data;
    g_queue_clear(&inode->writers);
    g_free(inode->path);
    g_free(inode->key);
    g_free(inode);
}

void inode_forget(FuseDoor *door, Inode *inode, guint64 lookups)
{
    if (inode == &door->root || (inode->lookups -= lookups) > 0)
        return;
    inode_move(door, inode, NULL);
    g_hash_table_remove(door->all_inodes, inode);
}

/* Stable for as long as the path is, which `tail -F` and `cp` check. */
ino_t path_number(const char *path)
{
    guint64 hash = 0xcbf29ce484222325;
    for (; *path; path++)
        hash = (hash ^ (guchar)*path) * 0x100000001b3;
    return hash >> 1 | 2;
}

static struct stat attributes(const FuseDoor *door, const Inode *inode, const TreeStat *stat)
{
    struct timespec time = {stat->mtime / G_USEC_PER_SEC, stat->mtime % G_USEC_PER_SEC * 1000};
    return (struct stat){
        .st_ino = path_number(inode->path),
        .st_mode = inode->is_folder ? S_IFDIR | 0755 : S_IFREG | (stat->writable ? 0644 : 0444),
        .st_nlink = 1,
        .st_uid = inode->is_folder ? door->uid : inode->uid,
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
    return inode && (!inode->readers || (inode->pinned.size == stat->size && inode->pinned.mtime == stat->mtime));
}

Inode *inode_enter(fuse_req_t req, const char *path, const TreeStat *stat, struct fuse_entry_param *entry)
{
    FuseDoor *door = door_of(req);
    bool is_folder = stat->kind == TREE_FOLDER;
    uid_t uid = fuse_req_ctx(req)->uid;
    Inode *inode = inode_find(door, path, is_folder, uid);
    if (!is_reusable(inode, stat)) {
        inode = g_new(Inode, 1);
        *inode = (Inode){.uid = uid, .is_folder = is_folder};
        g_hash_table_add(door->all_inodes, inode);
        inode_move(door, inode, path);
    }
    inode->lookups++;
    inode->kind = stat->kind;
    *entry = (struct fuse_entry_param){
        .ino = GPOINTER_TO_SIZE(inode),
        .attr = attributes(door, inode, stat),
        .attr_timeout = attribute_life(stat),
        .entry_timeout = stat->fixed    ? FIXED_SECONDS
                         : stat->steady ? STEADY_SECONDS
                                        : 0,
    };
    return inode;
}
