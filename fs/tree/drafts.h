/* Files being written: the layer between a door and a tree that only takes whole files.
 *
 * A draft is a buffer with a path. Staged drafts (queue/tmp/, dot-names) stay until they are renamed, which writes
 * them to the target, or removed. In queue/tmp/ a draft may be a folder, which its rename writes as one tar. Others are
 * written when their WriteRule says. Drafts are private to their owner, live only in this process, and are lost at a
 * restart. A dropped file's name lingers for a moment after its commit, since install(1) and its like set the mode by
 * name after closing. */
#pragma once

#include "fs/tree/tree.h"
#include "grader/base/settings.h"

typedef struct Drafts Drafts;
typedef struct Draft Draft;

/* Takes `inner`. Large drafts overflow to `spool_folder`. */
Drafts *drafts_new(Tree *inner, const Settings *settings, const char *spool_folder);

/* The inner tree with the drafts laid over it. Freeing it frees the Drafts. */
Tree *drafts_tree(Drafts *drafts);

/* Whether every file that was closed has had its answer from the inner tree. */
bool drafts_are_idle(const Drafts *drafts);

/* The rest is for a door with open files. `done` gets a call with only its error set. */

typedef void (*DraftOpened)(Draft *draft, const GError *error, void *user);
void draft_open(Drafts *drafts, const Caller *caller, const char *path, bool truncate, DraftOpened opened, void *user);

TreeStat draft_stat(const Draft *draft);
GBytes *draft_read(Draft *draft, gint64 offset, size_t size, GError **error);
bool draft_resize(Draft *draft, gint64 size, GError **error);
void draft_write(Draft *draft, gint64 offset, const void *data, size_t size, TreeDone done, void *user);

/* A writer closed a descriptor. If `dying` is asked and says yes, the file is taken to be cut short. */
void draft_flush(Draft *draft, bool (*dying)(void *user), TreeDone done, void *user);

/* Ends one draft_open. With `abandon`, nothing is written. */
void draft_close(Draft *draft, bool abandon);
