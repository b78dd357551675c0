/* The tree: what each path means and who may use it, apart from any door.
 *
 *     FUSE door, HTTPS door  ->  drafts (files being written)  ->  local tree  ->  core
 *     FUSE door              ->  drafts                        ->  remote tree ->  another machine's HTTPS door
 *
 * Each layer is a Tree. A door fills in a TreeCall and starts it; the answer comes through `done`, exactly once,
 * either at once or on a later turn of the main loop. A call that must wait is parked, and costs no thread. Files are
 * written whole: buffering is the drafts layer's job. All of this runs on the main loop's thread. */
#pragma once

#include "grader/base/error.h"
#include "grader/core/caller.h"

typedef enum {
    TREE_FOLDER,
    TREE_FILE,   /* read whole, so that a reader keeps the version that it opened */
    TREE_RANGED, /* never changes, or only grows: read by offset and size */
    TREE_WAIT,   /* a read blocks, then gives the whole content: wait/NAME, next */
    TREE_STREAM, /* read by offset from `start` on; a read at the end blocks: events */
} TreeKind;

typedef struct {
    TreeKind kind;
    gint64 size;
    gint64 start; /* TREE_STREAM: where it ends now */
    gint64 mtime; /* microseconds since 1970 */
    bool writable;
    bool fixed;   /* a folder that is always there, so the kernel may remember it */
    bool steady;  /* a folder that comes and goes, but whose name never means a file */
    bool is_link; /* in a staged folder; its content is its target. Only a mount's own drafts have these. */
} TreeStat;

/* When the bytes written to a file take effect. */
typedef enum {
    WRITE_STAGED,     /* never: the file waits for a rename */
    WRITE_ON_CLOSE,   /* when its last writer has closed it */
    WRITE_ON_FLUSH,   /* at each close, which hears the answer */
    WRITE_BY_LINE,    /* as each line is complete */
    WRITE_BY_MESSAGE, /* at each close, what was written since the last; the close hears the answer */
} WriteRule;

/* A hold is something that the tree keeps open for a caller until it is released: a drop or an upload that is being
 * written, or the lock on a lease. */
typedef struct TreeHold TreeHold;
struct TreeHold {
    /* `fault` says why a drop came to nothing, if users should hear of it. */
    void (*release)(TreeHold *hold, const GError *fault);
};

typedef struct {
    char *name;
    bool is_folder;
} TreeEntry;

typedef enum {
    TREE_STAT,   /* gives stat */
    TREE_LIST,   /* takes cursor (NULL at first); gives some entries, and the next cursor or NULL */
    TREE_READ,   /* takes offset and size where the kind has them; gives stat and data */
    TREE_OPEN,   /* about to write; gives rule, limit, hold (maybe NULL) and the present data (maybe NULL) */
    TREE_WRITE,  /* takes data and, if there was a TREE_OPEN, its hold, which it uses up; gives run (maybe NULL) */
    TREE_RENAME, /* takes target; gives run, like TREE_WRITE */
    TREE_MKDIR,  /* gives stat */
    TREE_LINK,   /* takes the link's target as data; gives stat. It goes no further than the drafts. */
    TREE_REMOVE,
    TREE_TOUCH,
    TREE_LOCK, /* gives hold (NULL where a lock means nothing) */
} TreeOp;

typedef struct TreeCall TreeCall;
typedef void (*TreeDone)(TreeCall *call, void *user);

/* Owns its members, and is freed after `done`, which may steal them. A hold that is left is released. */
struct TreeCall {
    TreeOp op;
    Caller caller;
    char *path, *target; /* "queue/new/x"; the root is "" */
    gint64 offset, size;
    char *cursor;
    GBytes *data;
    TreeHold *hold;
    bool waits; /* a read that is expected to block */

    /* A stat that a read follows. It may leave out the size of a TREE_FILE, which would have to be made for that. */
    bool before_read;

    /* A write of a file that is closed already. Its program has gone on, so its later calls must not overtake this. */
    bool after_close;

    /* A rename on a mount, or the write that it becomes. It blocks all other renames, so it must not wait long. */
    bool cannot_wait;

    /* An open or a write of a whole folder, whose data is an archive of it. */
    bool is_folder;

    GError *error;
    TreeStat stat;
    GArray *entries; /* of TreeEntry */
    WriteRule rule;
    gint64 limit;
    char *run; /* the id of the run that a write made */

    TreeDone done;
    void *user;

    /* Set by the layer that parks the call. It makes the call end soon, with ERROR_CANCELLED if nothing happened. */
    void (*cancel)(TreeCall *call);
    void *parked;
};

typedef struct Tree Tree;
struct Tree {
    void (*start)(Tree *tree, TreeCall *call);
    void (*free)(Tree *tree); /* after the last call has ended and the last hold is released */
};

/* For doors. tree_call_new suits any thread. tree_cancel is for a call that is started and not done. */
TreeCall *tree_call_new(TreeOp op, const Caller *caller, const char *path, TreeDone done, void *user);
void tree_start(Tree *tree, TreeCall *call);
void tree_cancel(TreeCall *call);
void tree_release(TreeHold **hold, const GError *fault);

/* For layers: ending a call, with call->error as it is or with a copy of `error`; and adding to a listing. */
void tree_finish(TreeCall *call);
void tree_finish_with(TreeCall *call, const GError *error);
void tree_add_entry(TreeCall *call, const char *name, bool is_folder);

/* A path's last name; and a folder's path with one more. */
const char *tree_leaf(const char *path);
char *tree_join(const char *folder, const char *name);

/* Whether a text can be one name of a path. */
bool tree_is_name(const char *name);

/* What follows "contests/ID/", where paths mean what they mean at the top; or else all of the path. */
const char *tree_within_contest(const char *path);

/* Whether a file written here is a contest's archive, which must then be kept off the disk. */
bool tree_may_hold_passwords(const char *path);

/* Whether a TREE_RANGED file's path, which had `opened`, has come to mean another file. */
bool tree_was_replaced(const char *path, const TreeStat *opened, const TreeStat *now);

/* Whether a file written at this path only waits for a rename, if it may be written at all. */
bool tree_stages(const char *path);

/* What follows "queue/tmp/" in a path, or NULL. It points into `path`. */
const char *tree_below_tmp(const char *path);
