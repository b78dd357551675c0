/* Open files: opening, reading, writing, locking and closing. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "fs/fuse/internal.h"

/* An open or a write that waits for the drafts. */
typedef struct {
    FuseDoor *door;
    fuse_req_t req;
    OpenFile *file;
    struct fuse_file_info info;
    size_t size;
} DraftRequest;

static OpenFile *file_new(fuse_req_t req, Inode *inode, const char *path)
{
    OpenFile *file = g_new(OpenFile, 1);
    *file = (OpenFile){door_of(req), inode, caller_of(req), g_strdup(path)};
    if (inode)
        inode_use(file->door, inode);
    return file;
}

void file_close(OpenFile *file, bool abandon)
{
    g_hash_table_remove(file->door->files, file);
    blocking_end(file);
    if (file->draft) {
        g_queue_remove(&file->inode->writers, file->draft);
        draft_close(file->draft, abandon);
    } else if (file->kind == TREE_FILE) {
        file->inode->readers--;
    }
    tree_release(&file->lock, NULL);
    inode_release(file->door, file->inode);
    g_clear_pointer(&file->content, g_bytes_unref);
    g_free(file->path);
    g_free(file);
}

static void refuse_open(fuse_req_t req, OpenFile *file, const GError *error)
{
    if (file->inode)
        inode_release(file->door, file->inode);
    g_free(file->path);
    g_free(file);
    reply_error(req, error);
}

static void hand_over(OpenFile *file, struct fuse_file_info *info)
{
    g_hash_table_add(file->door->files, file);
    info->fh = GPOINTER_TO_SIZE(file);
    info->direct_io = 1;
    info->noflush = !file->draft;
    info->nonseekable = !file->draft && (file->kind == TREE_WAIT || file->kind == TREE_STREAM);
}

static DraftRequest *pending_new(fuse_req_t req, OpenFile *file, const struct fuse_file_info *info, size_t size)
{
    door_of(req)->unanswered++;
    return g_memdup2(&(DraftRequest){door_of(req), req, file, *info, size}, sizeof(DraftRequest));
}

static void draft_opened(Draft *draft, const GError *error, void *user)
{
    g_autofree DraftRequest *pending = user;
    pending->door->unanswered--;
    OpenFile *file = pending->file;
    if (!draft) {
        refuse_open(pending->req, file, error);
        return;
    }
    file->draft = draft;
    file->appends = pending->info.flags & O_APPEND;
    bool creates = !file->inode;
    TreeStat stat = draft_stat(draft);
    struct fuse_entry_param entry;
    if (creates) {
        file->inode = inode_enter(pending->req, file->path, &stat, &entry);
        inode_use(pending->door, file->inode);
    }
    g_queue_push_tail(&file->inode->writers, draft);
    hand_over(file, &pending->info);
    if ((creates ? fuse_reply_create(pending->req, &entry, &pending->info)
                 : fuse_reply_open(pending->req, &pending->info)) == 0)
        return;
    inode_forget(pending->door, file->inode, creates);
    file_close(file, true);
}

static void open_for_writing(fuse_req_t req, Inode *inode, const char *path, const struct fuse_file_info *info)
{
    OpenFile *file = file_new(req, inode, path);
    draft_open(file->door->drafts, &file->caller, path, info->flags & O_TRUNC, draft_opened,
               pending_new(req, file, info, 0));
}

void op_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info)
{
    g_autofree char *path = inode_child(req, parent, name);
    if (path)
        open_for_writing(req, NULL, path, info);
}

static void answer_open(KernelRequest *request, TreeCall *call)
{
    OpenFile *file = request->handle;
    if (call->error) {
        refuse_open(request->req, file, call->error);
        return;
    }
    /* The path may have changed its kind since the lookup; without content it can still be read by range. */
    file->kind = call->stat.kind == TREE_FILE && !call->data ? TREE_RANGED : call->stat.kind;
    file->opened = call->stat;
    file->position = call->stat.start;
    if (file->kind == TREE_FILE) {
        file->content = g_steal_pointer(&call->data);
        file->inode->pinned = call->stat;
        file->inode->readers++;
    }
    hand_over(file, &request->info);
    if (fuse_reply_open(request->req, &request->info) != 0)
        file_close(file, true);
}

void op_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    Inode *inode = inode_of(req, ino);
    if (!inode)
        return;
    if ((info->flags & O_ACCMODE) != O_RDONLY) {
        open_for_writing(req, inode, inode->path, info);
        return;
    }
    OpenFile *file = file_new(req, inode, inode->path);
    TreeOp op = inode->kind == TREE_FILE ? TREE_READ : TREE_STAT;
    KernelRequest *request = kernel_request(req, op, &file->caller, file->path, answer_open);
    request->handle = file;
    request->info = *info;
    kernel_request_start(request);
}

static void answer_range(KernelRequest *request, TreeCall *call)
{
    if (call->error)
        reply_error(request->req, call->error);
    else if (tree_was_replaced(call->path, &((OpenFile *)request->handle)->opened, &call->stat))
        reply_sent(fuse_reply_err(request->req, ESTALE));
    else
        reply_slice(request->req, call->data, call->stat.kind == TREE_FILE ? request->offset : 0, request->size);
}

static void read_draft(fuse_req_t req, Draft *draft, size_t size, off_t offset)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) data = draft_read(draft, offset, size, &error);
    if (data)
        reply_slice(req, data, 0, size);
    else
        reply_error(req, error);
}

void op_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset, struct fuse_file_info *info)
{
    OpenFile *file = file_of(info);
    if (file->draft) {
        read_draft(req, file->draft, size, offset);
    } else if (file->kind == TREE_FILE) {
        reply_slice(req, file->content, offset, size);
    } else if (file->kind == TREE_RANGED) {
        KernelRequest *request = kernel_request(req, TREE_READ, &file->caller, file->inode->path, answer_range);
        request->handle = file;
        request->call->offset = request->offset = offset;
        request->call->size = (gint64)(request->size = size);
        kernel_request_start(request);
    } else {
        blocking_read(file, req, size, offset, !(info->flags & O_NONBLOCK));
    }
}

/* Of a write, or with a size of 0 of a flush. */
static void written(TreeCall *call, void *user)
{
    g_autofree DraftRequest *pending = user;
    pending->door->unanswered--;
    if (call->error || !pending->size)
        reply_error(pending->req, call->error);
    else
        reply_sent(fuse_reply_write(pending->req, pending->size));
}

void op_write(fuse_req_t req, fuse_ino_t ino, const char *data, size_t size, off_t offset, struct fuse_file_info *info)
{
    OpenFile *file = file_of(info);
    gint64 at = file->appends ? draft_stat(file->draft).size : offset;
    draft_write(file->draft, at, data, size, written, pending_new(req, file, info, size));
}

static bool writer_is_dying(void *user)
{
    return process_is_failing(fuse_req_ctx(((DraftRequest *)user)->req)->pid);
}

void op_flush(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    OpenFile *file = file_of(info);
    if (file->draft)
        draft_flush(file->draft, writer_is_dying, written, pending_new(req, file, info, 0));
    else
        reply_error(req, NULL);
}

void op_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info)
{
    reply_error(req, NULL);
    file_close(file_of(info), false);
}

static void answer_lock(KernelRequest *request, TreeCall *call)
{
    OpenFile *file = request->handle;
    if (!file->lock)
        file->lock = g_steal_pointer(&call->hold);
    reply_error(request->req, call->error);
}

void op_flock(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info, int operation)
{
    OpenFile *file = file_of(info);
    if (operation & LOCK_UN)
        tree_release(&file->lock, NULL);
    if (file->lock || (operation & LOCK_UN)) {
        reply_error(req, NULL);
        return;
    }
    KernelRequest *request = kernel_request(req, TREE_LOCK, &file->caller, file->path, answer_lock);
    request->handle = file;
    kernel_request_start(request);
}
