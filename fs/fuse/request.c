/* A kernel request on its way through the tree. */
#include <errno.h>

#include "fs/fuse/internal.h"

FuseDoor *door_of(fuse_req_t req)
{
    return fuse_req_userdata(req);
}

Caller caller_of(fuse_req_t req)
{
    return callers_identify(door_of(req)->callers, req);
}

/* ENOENT means that the caller was interrupted and has left. */
void reply_sent(int status)
{
    if (status != 0 && status != -ENOENT)
        g_debug("The kernel did not take a reply: %s", g_strerror(-status));
}

void reply_error(fuse_req_t req, const GError *error)
{
    if (error && error_code(error) == ERROR_FAILED)
        g_warning("%s", error->message);
    reply_sent(fuse_reply_err(req, error ? error_errno(error) : 0));
}

void reply_slice(fuse_req_t req, GBytes *content, off_t offset, size_t size)
{
    size_t length = 0;
    const char *data = g_bytes_get_data(content, &length);
    size_t start = MIN((size_t)offset, length);
    reply_sent(fuse_reply_buf(req, start < length ? data + start : NULL, MIN(size, length - start)));
}

static void answered(TreeCall *call, void *user)
{
    g_autofree KernelRequest *request = user;
    if (request->ended)
        *request->ended = true;
    g_queue_unlink(&request->door->requests, &request->link);
    if (!request->ended)
        fuse_req_interrupt_func(request->req, NULL, NULL);
    request->answer(request, call);
}

KernelRequest *kernel_request(fuse_req_t req, TreeOp op, const Caller *caller, const char *path, KernelAnswer answer)
{
    KernelRequest *request = g_new(KernelRequest, 1);
    *request = (KernelRequest){
        {.data = request}, door_of(req), req, tree_call_new(op, caller, path, answered, request), answer};
    return request;
}

/* libfuse holds the request's lock during this, so the call is cancelled afterwards, by the door's loop. */
static void interrupted(fuse_req_t req, void *data)
{
    KernelRequest *request = data;
    request->door->interrupted = request->call;
}

void kernel_request_start(KernelRequest *request)
{
    bool ended = false;
    request->ended = &ended;
    g_queue_push_tail_link(&request->door->requests, &request->link);
    tree_start(request->door->tree, request->call);
    if (ended)
        return;
    request->ended = NULL;
    if (fuse_req_interrupted(request->req))
        tree_cancel(request->call);
    else
        fuse_req_interrupt_func(request->req, interrupted, request);
}
