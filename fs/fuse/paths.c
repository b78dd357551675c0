/* Requests about names: looking up, attributes, making, removing and renaming. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/fuse/internal.h"

static void reply_entry(fuse_req_t req, const char *path, const TreeStat *stat)
{
    FuseDoor *door = door_of(req);
    struct fuse_entry_param entry;
    Inode *inode = inode_enter(req, path, stat, &entry);
    if (fuse_reply_entry(req, &entry) != 0)
        inode_forget(door, inode, 1);
}

static void answer_entry(KernelRequest *request, TreeCall *call)
{
    if (call->error)
        reply_error(request->req, call->error);
    else
        reply_entry(request->req, call->path, &call->stat);
}

static void ask_about_child(fuse_req_t req, TreeOp op, fuse_ino_t parent, const char *name, KernelAnswer answer)
{
    g_autofree char *path = inode_child(req, parent, name);
    if (!path)
        return;
    Caller caller = caller_of(req);
    kernel_request_start(kernel_request(req, op, &caller, path, answer));
}

static bool is_from_notifier(fuse_req_t req)
{
    return door_of(req)->notifier && notifier_pid(door_of(req)->notifier) == fuse_req_ctx(req)->pid;
}

void op_lookup(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    if (is_from_notifier(req) && g_str_equal(name, NOTIFIER_TOKEN)) {
        g_autofree char *path = inode_child(req, parent, name);
        if (path)
            reply_entry(req, path, &(TreeStat){TREE_FILE});
    } else {
        ask_about_child(req, TREE_STAT, parent, name, answer_entry);
    }
}

void op_forget(fuse_req_t req, fuse_ino_t ino, uint64_t lookups)
{
    Inode *inode = g_hash_table_lookup(door_of(req)->all_inodes, &ino);
    if (inode)
        inode_forget(door_of(req), inode, lookups);
    fuse_reply_none(req);
}

/* The path may have come to mean something of the other kind. */
static void answer_attributes(KernelRequest *request, TreeCall *call)
{
    if (call->error)
        reply_error(request->req, call->error);
    else if (request->inode->is_folder != (call->stat.kind == TREE_FOLDER))
        reply_sent(fuse_reply_err(request->req, ESTALE));
    else
        reply_attributes(request->req, request->inode, &call->stat);
    inode_release(request->door, request->inode);
}

static void ask_about(fuse_req_t req, TreeOp op, Inode *inode, KernelAnswer answer)
{
    Caller caller = caller_of(req);
    KernelRequest *request = kernel_request(req, op, &caller, inode->path, answer);
    request->inode = inode;
    inode_use(request->door, inode);
    kernel_request_start(request);
}

static Draft *draft_of(Inode *inode, const struct fuse_file_info *info)
{
    Draft *own = info && !inode->is_folder ? file_of(info)->draft : NULL;
    return own ? own : g_queue_peek_tail(&inode->writers);
}

static void describe(fuse_req_t req, Inode *inode, const struct fuse_file_info *info)
{
    Draft *draft = draft_of(inode, info);
    TreeStat stat = draft ? draft_stat(draft) : inode->pinned;
    if (draft || inode->readers)
        reply_attributes(req, inode, &stat);
    else
        ask_about(req, TREE_STAT, inode, answer_attributes);
}

void op_getattr(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    Inode *inode = inode_of(req, ino);
    if (inode)
        describe(req, inode, info);
}

static void answer_access(KernelRequest *request, TreeCall *call)
{
    reply_error(request->req, call->error);
    inode_release(request->door, request->inode);
}

/* Only whether a folder is still there: the tree decides what may be done when it is tried. */
void op_access(fuse_req_t req, fuse_ino_t ino, int mask)
{
    Inode *inode = inode_of(req, ino);
    if (!inode)
        return;
    /* This is all that chdir asks. Nothing tells when the process leaves again, short of the kernel's forgetting. */
    if (inode->is_folder && (mask & X_OK) && !inode->kept_path && *inode->path) {
        inode->kept_path = g_strdup(inode->path);
        inodes_keep_folder(door_of(req), inode->kept_path, 1);
    }
    if (inode->is_folder)
        ask_about(req, TREE_STAT, inode, answer_access);
    else
        reply_error(req, NULL);
}

static void answer_touch(KernelRequest *request, TreeCall *call)
{
    if (call->error && !request->inode->writers.length)
        reply_error(request->req, call->error);
    else
        describe(request->req, request->inode, NULL);
    inode_release(request->door, request->inode);
}

/* Modes and owners are accepted and ignored, since cp -p and its like insist on setting them. */
void op_setattr(fuse_req_t req, fuse_ino_t ino, struct stat *attributes, int which, struct fuse_file_info *info)
{
    Inode *inode = inode_of(req, ino);
    if (!inode)
        return;
    Draft *draft = info && !inode->is_folder ? file_of(info)->draft : NULL;
    g_autoptr(GError) error = NULL;
    if ((which & FUSE_SET_ATTR_SIZE) && !draft)
        reply_sent(fuse_reply_err(req, EACCES));
    else if ((which & FUSE_SET_ATTR_SIZE) && !draft_resize(draft, attributes->st_size, &error))
        reply_error(req, error);
    else if (!(which & FUSE_SET_ATTR_SIZE) && (which & (FUSE_SET_ATTR_MTIME | FUSE_SET_ATTR_ATIME)))
        ask_about(req, TREE_TOUCH, inode, answer_touch);
    else
        describe(req, inode, info);
}

void op_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode)
{
    ask_about_child(req, TREE_MKDIR, parent, name, answer_entry);
}

void op_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name)
{
    g_autofree char *path = inode_child(req, parent, name);
    if (!path)
        return;
    Caller caller = caller_of(req);
    KernelRequest *request = kernel_request(req, TREE_LINK, &caller, path, answer_entry);
    request->call->data = g_bytes_new(target, strlen(target));
    kernel_request_start(request);
}

static void answer_readlink(KernelRequest *request, TreeCall *call)
{
    if (call->error) {
        reply_error(request->req, call->error);
    } else if (!call->stat.is_link) {
        reply_sent(fuse_reply_err(request->req, ESTALE));
    } else {
        g_autofree char *target = g_strndup(g_bytes_get_data(call->data, NULL), g_bytes_get_size(call->data));
        reply_sent(fuse_reply_readlink(request->req, target));
    }
}

void op_readlink(fuse_req_t req, fuse_ino_t ino)
{
    const Inode *inode = inode_of(req, ino);
    if (!inode)
        return;
    Caller caller = caller_of(req);
    KernelRequest *request = kernel_request(req, TREE_READ, &caller, inode->path, answer_readlink);
    request->call->size = PATH_MAX;
    kernel_request_start(request);
}

/* Moves the inode at a path, of either kind; a `to` of NULL takes its name away. */
static void follow_change(KernelRequest *request, const char *from, const char *to)
{
    for (int is_folder = 0; is_folder <= 1; is_folder++) {
        uid_t uid = fuse_req_ctx(request->req)->uid;
        Inode *inode = inode_find(request->door, from, is_folder, uid);
        if (!inode)
            continue;
        inode_move(request->door, inode, to);
        if (is_folder && to && tree_below_tmp(from))
            inodes_move_below(request->door, from, to, uid);
    }
}

static void answer_remove(KernelRequest *request, TreeCall *call)
{
    if (!call->error)
        follow_change(request, call->path, NULL);
    reply_error(request->req, call->error);
}

void op_remove(fuse_req_t req, fuse_ino_t parent, const char *name)
{
    ask_about_child(req, TREE_REMOVE, parent, name, answer_remove);
}

/* mv takes EINVAL for a hint to try again without flags, and then reports it as "subdirectory of itself". */
static void answer_rename(KernelRequest *request, TreeCall *call)
{
    if (!call->error)
        follow_change(request, call->path, call->target);
    if (call->error && error_errno(call->error) == EINVAL)
        reply_sent(fuse_reply_err(request->req, EPERM));
    else
        reply_error(request->req, call->error);
}

void op_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
               unsigned flags)
{
    g_autofree char *path = inode_child(req, parent, name);
    if (!path)
        return;
    g_autofree char *target = inode_child(req, new_parent, new_name);
    if (!target)
        return;
    if (is_from_notifier(req)) {
        Inode *token = inode_find(door_of(req), path, false, fuse_req_ctx(req)->uid);
        if (token)
            inode_move(door_of(req), token, NULL);
        reply_sent(fuse_reply_err(req, 0));
    } else if (flags & ~(unsigned)RENAME_NOREPLACE) {
        reply_sent(fuse_reply_err(req, EPERM));
    } else {
        Caller caller = caller_of(req);
        KernelRequest *request = kernel_request(req, TREE_RENAME, &caller, path, answer_rename);
        request->call->target = g_steal_pointer(&target);
        request->call->cannot_wait = true;
        kernel_request_start(request);
    }
}
