/* The mount: its table of operations, its place in the main loop, and its beginning and end. */
#include "fs/fuse/door.h"

#include <errno.h>
#include <glib-unix.h>

#include "fs/fuse/internal.h"
#include "fs/fuse/mountpoint.h"
#include "fs/fuse/session.h"

/* Requests taken in before the core gets its turn. */
#define BATCH 128

static void op_init(void *data, struct fuse_conn_info *connection)
{
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ASYNC_DIO);
    connection->max_background = 1024;
    connection->congestion_threshold = 1024;
}

static void op_ioctl(fuse_req_t req, fuse_ino_t ino, unsigned command, void *argument, struct fuse_file_info *info,
                     unsigned flags, const void *in, size_t in_size, size_t out_size)
{
    FuseDoor *door = door_of(req);
    if (command != MOUNT_STOP || caller_of(req).role != ROLE_ADMIN) {
        reply_sent(fuse_reply_err(req, command == MOUNT_STOP ? EACCES : ENOTTY));
        return;
    }
    gint32 pid = getpid();
    reply_sent(fuse_reply_ioctl(req, 0, &pid, sizeof pid));
    door->stop(door->stop_data);
}

/* Programs that look for free space before they write should find some. */
static void op_statfs(fuse_req_t req, fuse_ino_t ino)
{
    const fsblkcnt_t blocks = 1 << 24;
    struct statvfs info = {
        .f_bsize = 4096, .f_frsize = 4096, .f_blocks = blocks, .f_bfree = blocks, .f_bavail = blocks, .f_namemax = 255};
    reply_sent(fuse_reply_statfs(req, &info));
}

static const struct fuse_lowlevel_ops OPERATIONS = {
    .init = op_init,
    .lookup = op_lookup,
    .forget = op_forget,
    .getattr = op_getattr,
    .access = op_access,
    .setattr = op_setattr,
    .mkdir = op_mkdir,
    .symlink = op_symlink,
    .readlink = op_readlink,
    .unlink = op_remove,
    .rmdir = op_remove,
    .rename = op_rename,
    .open = op_open,
    .create = op_create,
    .read = op_read,
    .write = op_write,
    .flush = op_flush,
    .release = op_release,
    .flock = op_flock,
    .poll = op_poll,
    .opendir = op_opendir,
    .readdir = op_readdir,
    .releasedir = op_releasedir,
    .ioctl = op_ioctl,
    .statfs = op_statfs,
};

static gboolean receive(int fd, GIOCondition condition, void *data)
{
    FuseDoor *door = data;
    for (int count = 0; count < BATCH; count++) {
        int size = fuse_session_receive_buf(door->session, &door->buffer);
        if (size == -EAGAIN || size == -EINTR)
            break;
        if (size <= 0) {
            door->source = 0;
            door->stop(door->stop_data);
            return G_SOURCE_REMOVE;
        }
        fuse_session_process_buf(door->session, &door->buffer);
        if (door->interrupted)
            tree_cancel(g_steal_pointer(&door->interrupted));
    }
    return G_SOURCE_CONTINUE;
}

static bool mount_session(FuseDoor *door, bool shared, GError **error)
{
    door->session = session_mount(door->mountpoint, shared, &OPERATIONS, door, error);
    if (!door->session)
        return false;
    int fd = fuse_session_fd(door->session);
    door->source = g_unix_fd_add(fd, G_IO_IN, receive, door);
    /* It never does recurse. But if it may, GLib does not take the descriptor out and wake itself around each call. */
    g_source_set_can_recurse(g_main_context_find_source_by_id(NULL, door->source), TRUE);
    return g_unix_set_fd_nonblocking(fd, TRUE, error);
}

FuseDoor *fuse_door_open(const char *mountpoint, Drafts *drafts, const Settings *settings, void (*stop)(void *data),
                         void *data, GError **error)
{
    Callers *callers = mountpoint_prepare(mountpoint, error) ? callers_new(settings, error) : NULL;
    if (!callers)
        return NULL;
    FuseDoor *door = g_new(FuseDoor, 1);
    *door = (FuseDoor){
        .mountpoint = g_canonicalize_filename(mountpoint, NULL),
        .uid = getuid(),
        .gid = getgid(),
        .drafts = drafts,
        .tree = drafts_tree(drafts),
        .callers = callers,
        .stop = stop,
        .stop_data = data,
        .root = {FUSE_ROOT_ID, .path = "", .is_folder = true},
        .inodes = g_hash_table_new(g_str_hash, g_str_equal),
        .all_inodes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, inode_free),
        .kept_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .last_number = FUSE_ROOT_ID,
        .files = g_hash_table_new(NULL, NULL),
        .folders = g_hash_table_new_full(NULL, NULL, folder_free, NULL),
    };
    if (!settings->allow_other)
        door->notifier = notifier_start(door->mountpoint, error);
    if ((door->notifier || settings->allow_other) && mount_session(door, settings->allow_other, error))
        return door;
    fuse_door_close(door);
    return NULL;
}

/* A folder that the kernel has never looked up has nobody watching it. */
void fuse_door_announce(FuseDoor *door, const char *top, const char *name)
{
    static const char *const FOLDERS[] = {"verdicts", "results"};
    for (size_t i = 0; door->notifier && i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *path = g_build_path("/", top, FOLDERS[i], name, NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        if (inode_find(door, folder, true, 0))
            notifier_send(door->notifier, path);
    }
}

static void cancel_requests(FuseDoor *door)
{
    for (GList *link = door->requests.head; link;) {
        TreeCall *call = ((KernelRequest *)link->data)->call;
        bool cancellable = call->cancel;
        tree_cancel(call);
        link = cancellable ? door->requests.head : link->next;
    }
}

static void close_files(FuseDoor *door)
{
    g_autoptr(GList) files = g_hash_table_get_keys(door->files);
    for (GList *file = files; file; file = file->next)
        file_close(file->data, true);
}

void fuse_door_close(FuseDoor *door)
{
    g_clear_handle_id(&door->source, g_source_remove);
    cancel_requests(door);
    while (door->requests.length || door->unanswered)
        g_main_context_iteration(NULL, TRUE);
    close_files(door);
    while (door->fetches || !drafts_are_idle(door->drafts))
        g_main_context_iteration(NULL, TRUE);
    if (door->session) {
        fuse_session_unmount(door->session);
        fuse_session_destroy(door->session);
    }
    g_clear_pointer(&door->notifier, notifier_stop);
    g_hash_table_unref(door->files);
    g_hash_table_unref(door->folders);
    g_hash_table_unref(door->inodes);
    g_hash_table_unref(door->all_inodes);
    g_hash_table_unref(door->kept_paths);
    callers_free(door->callers);
    free(door->buffer.mem);
    g_free(door->mountpoint);
    g_free(door);
}
