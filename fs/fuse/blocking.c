/* Files whose reads wait: wait/NAME, next and events. One fetch at a time fills the file's content, and serves its
 * blocked reads and its poll alike. */
#include <errno.h>
#include <poll.h>

#include "fs/fuse/internal.h"

typedef struct {
    OpenFile *file;
    fuse_req_t req;
    size_t size;
    off_t offset;
} BlockedRead;

/* Outlives the file, if that is closed first. */
typedef struct {
    FuseDoor *door;
    OpenFile *file;
} Fetch;

static bool is_ready(const OpenFile *file)
{
    return file->failure || file->content;
}

static void reply_ready(OpenFile *file, fuse_req_t req, size_t size, off_t offset)
{
    if (file->failure) {
        reply_error(req, file->failure);
        g_clear_error(&file->failure);
    } else if (file->kind == TREE_WAIT) {
        reply_slice(req, file->content, offset, size);
    } else {
        g_autoptr(GBytes) content = g_steal_pointer(&file->content);
        size_t length = g_bytes_get_size(content);
        reply_slice(req, content, 0, size);
        file->content = size < length ? g_bytes_new_from_bytes(content, size, length - size) : NULL;
    }
}

static void fetch(OpenFile *file);

static void serve_blocked(OpenFile *file)
{
    while (file->blocked.length && is_ready(file)) {
        g_autofree BlockedRead *blocked = g_queue_pop_head(&file->blocked);
        fuse_req_interrupt_func(blocked->req, NULL, NULL);
        reply_ready(file, blocked->req, blocked->size, blocked->offset);
    }
    if (file->blocked.length)
        fetch(file);
}

static void fetched(TreeCall *call, void *user)
{
    g_autofree Fetch *done = user;
    OpenFile *file = done->file;
    done->door->fetches--;
    if (!file)
        return;
    file->fetch = NULL;
    if (!call->error) {
        file->content = g_steal_pointer(&call->data);
        file->position += (gint64)g_bytes_get_size(file->content);
    } else if (error_code(call->error) != ERROR_CANCELLED) {
        file->failure = g_steal_pointer(&call->error);
    }
    if (file->poll) {
        reply_sent(fuse_lowlevel_notify_poll(file->poll));
        g_clear_pointer(&file->poll, fuse_pollhandle_destroy);
    }
    serve_blocked(file);
}

static void fetch(OpenFile *file)
{
    if (is_ready(file) || file->fetch)
        return;
    file->door->fetches++;
    file->fetch = tree_call_new(TREE_READ, &file->caller, file->path, fetched,
                                g_memdup2(&(Fetch){file->door, file}, sizeof(Fetch)));
    file->fetch->offset = file->position;
    file->fetch->waits = true;
    tree_start(file->door->tree, file->fetch);
}

static void interrupted(fuse_req_t req, void *data)
{
    g_autofree BlockedRead *blocked = data;
    OpenFile *file = blocked->file;
    g_queue_remove(&file->blocked, blocked);
    if (!file->blocked.length && !file->poll)
        file->door->interrupted = file->fetch;
    reply_sent(fuse_reply_err(req, EINTR));
}

void blocking_read(OpenFile *file, fuse_req_t req, size_t size, off_t offset, bool may_wait)
{
    fetch(file);
    if (is_ready(file)) {
        reply_ready(file, req, size, offset);
    } else if (!may_wait || fuse_req_interrupted(req)) {
        reply_sent(fuse_reply_err(req, may_wait ? EINTR : EAGAIN));
    } else {
        g_queue_push_tail(&file->blocked, g_memdup2(&(BlockedRead){file, req, size, offset}, sizeof(BlockedRead)));
        fuse_req_interrupt_func(req, interrupted, g_queue_peek_tail(&file->blocked));
    }
}

/* Reads are still blocked only when the grader stops. A stream then simply ends. */
void blocking_end(OpenFile *file)
{
    while (file->blocked.length) {
        g_autofree BlockedRead *blocked = g_queue_pop_head(&file->blocked);
        reply_sent(file->kind == TREE_STREAM ? fuse_reply_buf(blocked->req, NULL, 0)
                                             : fuse_reply_err(blocked->req, ECONNABORTED));
    }
    if (file->fetch) {
        ((Fetch *)file->fetch->user)->file = NULL;
        tree_cancel(file->fetch);
    }
    g_clear_pointer(&file->poll, fuse_pollhandle_destroy);
    g_clear_error(&file->failure);
}

void op_poll(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info, struct fuse_pollhandle *poll)
{
    OpenFile *file = file_of(info);
    bool waits = !file->draft && (file->kind == TREE_WAIT || file->kind == TREE_STREAM);
    if (waits)
        fetch(file);
    if (poll) {
        g_clear_pointer(&file->poll, fuse_pollhandle_destroy);
        file->poll = poll;
    }
    reply_sent(fuse_reply_poll(req, !waits ? POLLIN | POLLOUT : is_ready(file) ? POLLIN : 0));
}
