/* What the files of fs/fuse/ share.
 *
 *     door.c -> paths.c, folders.c, files.c -> blocking.c, inodes.c -> request.c */
#pragma once

#include <fuse_lowlevel.h>

#include "fs/fuse/callers.h"
#include "fs/fuse/door.h"
#include "fs/fuse/notifier.h"

/* What the kernel knows as an inode. A file's, like a staged folder's, is private to one user, since the same path
 * means different things to different users. */
typedef struct {
    fuse_ino_t number; /* never used twice */
    GList idle;        /* in FuseDoor.idle_inodes while it has data */
    unsigned users;    /* open files and unanswered requests, for which it must stay */
    char *kept_path;   /* of a folder that is or was some process's working folder */
    char *path;
    char *key; /* in FuseDoor.inodes, unless another has taken its place */
    uid_t uid;
    guint64 lookups;
    bool is_folder, is_link;
    bool fixed; /* see TreeStat */
    TreeKind kind;
    unsigned readers; /* open with `pinned`, which is what fstat shows them */
    TreeStat pinned;
    GQueue writers; /* of Draft, the newest last */
} Inode;

struct FuseDoor {
    struct fuse_session *session;
    struct fuse_buf buffer;
    guint source;
    char *mountpoint;
    uid_t uid;
    gid_t gid;
    Drafts *drafts;
    Tree *tree;
    Callers *callers;
    Notifier *notifier; /* NULL on a shared mount */
    void (*stop)(void *data);
    void *stop_data;
    Inode root;
    GHashTable *inodes;     /* by key */
    GHashTable *all_inodes; /* by number; owns them */
    GHashTable *kept_paths; /* how many open or working folders are at or below each */
    GQueue idle_inodes;     /* those that may be dropped, the least recently used first */
    fuse_ino_t last_number;
    GHashTable *files, *folders;
    GQueue requests;
    TreeCall *interrupted; /* by the request in hand */
    unsigned unanswered;   /* opens and writes that wait for the drafts */
    unsigned fetches;      /* for files whose reads wait */
};

/* request.c: a kernel request that has become a TreeCall. */
typedef struct KernelRequest KernelRequest;
typedef void (*KernelAnswer)(KernelRequest *request, TreeCall *call);
struct KernelRequest {
    GList link;
    FuseDoor *door;
    fuse_req_t req;
    TreeCall *call;
    KernelAnswer answer; /* replies, also to an error */
    Inode *inode;        /* or NULL; its answer releases it */
    void *handle;
    struct fuse_file_info info;
    size_t size;
    off_t offset;
    bool *ended;
};

KernelRequest *kernel_request(fuse_req_t req, TreeOp op, const Caller *caller, const char *path, KernelAnswer answer);
void kernel_request_start(KernelRequest *request);
void reply_error(fuse_req_t req, const GError *error);
void reply_sent(int status);
void reply_slice(fuse_req_t req, GBytes *content, off_t offset, size_t size);
FuseDoor *door_of(fuse_req_t req);
Caller caller_of(fuse_req_t req);

/* inodes.c. inode_of and inode_child reply ESTALE and return NULL if the inode has been dropped. */
Inode *inode_of(fuse_req_t req, fuse_ino_t ino);
char *inode_child(fuse_req_t req, fuse_ino_t parent, const char *name);
Inode *inode_find(FuseDoor *door, const char *path, bool is_folder, uid_t uid);
/* Counts one more lookup, which inode_forget takes back. */
Inode *inode_enter(fuse_req_t req, const char *path, const TreeStat *stat, struct fuse_entry_param *entry);
void inode_forget(FuseDoor *door, Inode *inode, guint64 lookups);
void inode_use(FuseDoor *door, Inode *inode);
void inode_release(FuseDoor *door, Inode *inode);
/* Counts, with a `change` of 1 or -1, a reason to keep a folder and all above it. */
void inodes_keep_folder(FuseDoor *door, const char *path, int change);
void inode_move(FuseDoor *door, Inode *inode, const char *path);                     /* NULL: it has no name any more */
void inodes_move_below(FuseDoor *door, const char *from, const char *to, uid_t uid); /* those in a staged folder */
void inode_free(void *data);
void reply_attributes(fuse_req_t req, const Inode *inode, const TreeStat *stat);
ino_t path_number(const char *path);

/* paths.c */
void op_lookup(fuse_req_t req, fuse_ino_t parent, const char *name);
void op_forget(fuse_req_t req, fuse_ino_t ino, uint64_t lookups);
void op_getattr(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void op_access(fuse_req_t req, fuse_ino_t ino, int mask);
void op_setattr(fuse_req_t req, fuse_ino_t ino, struct stat *attributes, int which, struct fuse_file_info *info);
void op_mkdir(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode);
void op_symlink(fuse_req_t req, const char *target, fuse_ino_t parent, const char *name);
void op_readlink(fuse_req_t req, fuse_ino_t ino);
void op_remove(fuse_req_t req, fuse_ino_t parent, const char *name);
void op_rename(fuse_req_t req, fuse_ino_t parent, const char *name, fuse_ino_t new_parent, const char *new_name,
               unsigned flags);

/* folders.c */
void op_opendir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void op_readdir(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset, struct fuse_file_info *info);
void op_releasedir(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void folder_free(void *data);

/* An open file. */
typedef struct {
    FuseDoor *door;
    Inode *inode;
    Caller caller;
    char *path;
    TreeKind kind;
    TreeStat opened;
    Draft *draft; /* if it is open for writing */
    bool appends;
    TreeHold *lock;
    GBytes *content; /* all of it; of a stream, what is fetched and not read yet */

    /* blocking.c */
    gint64 position;
    TreeCall *fetch;
    GError *failure;
    GQueue blocked;
    struct fuse_pollhandle *poll;
} OpenFile;

static inline OpenFile *file_of(const struct fuse_file_info *info)
{
    return GSIZE_TO_POINTER(info->fh);
}

/* files.c */
void file_close(OpenFile *file, bool abandon);
void op_open(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void op_create(fuse_req_t req, fuse_ino_t parent, const char *name, mode_t mode, struct fuse_file_info *info);
void op_read(fuse_req_t req, fuse_ino_t ino, size_t size, off_t offset, struct fuse_file_info *info);
void op_write(fuse_req_t req, fuse_ino_t ino, const char *data, size_t size, off_t offset, struct fuse_file_info *info);
void op_flush(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void op_release(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info);
void op_flock(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info, int operation);

/* blocking.c: files whose reads wait. */
void blocking_read(OpenFile *file, fuse_req_t req, size_t size, off_t offset, bool may_wait);
void blocking_end(OpenFile *file);
void op_poll(fuse_req_t req, fuse_ino_t ino, struct fuse_file_info *info, struct fuse_pollhandle *poll);
