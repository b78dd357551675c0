/* What the drafts layer's files share: overlay.c (calls on paths), drafts.c (the drafts that have a name), draft.c
 * (one file being written) and members.c (what is in a staged folder). */
#pragma once

#include "fs/tree/drafts.h"
#include "grader/base/spool.h"

/* What one user's drafts take up. */
typedef struct {
    int unfinished;      /* counts against max_drops; a staged folder is one, with all that is in it */
    gint64 members;      /* in staged folders */
    gint64 kept, litter; /* bytes of those members: the author's own, and those in folders such as .git */
} DraftUsage;

struct Drafts {
    Tree tree;
    Tree *inner;
    const Settings *settings;
    char *spool_folder;
    GTree *by_key;      /* the drafts that have a name, each with a reference */
    GHashTable *counts; /* of DraftUsage, by its user's key */
    GQueue lingering;
    guint timer;
    unsigned probes;  /* of claims' folders, still unanswered */
    unsigned commits; /* of closed files, still unanswered */
};

struct Draft {
    Drafts *drafts;
    Caller caller;
    char *path;
    char *key; /* in by_key; NULL once it has no name */
    Spool *spool;
    WriteRule rule;
    gint64 limit, mtime;
    gint64 touched; /* monotonic; for one that lingers, when it was closed */
    TreeHold *hold;
    unsigned writers;
    GError *fault; /* why it is not whole */
    bool counted, dirty;
    bool sealed;    /* it is being written to the tree, or was */
    bool abandoned; /* closing it writes nothing */
    GList *linger;
    DraftUsage *usage;

    /* Staged folders */
    GHashTable *members; /* of a folder: its drafts by name, each with a reference. NULL for a file. */
    Draft *parent;       /* of a member, which has no key. Its path is sure to be right only in the last name. */
    bool is_member, is_link;
    bool is_litter;     /* it was made in a folder that will be left out */
    gint64 charged;     /* bytes, in `usage` */
    gint64 hollow_size; /* bytes that were written and not kept, for lack of room for litter; or 0 */
};

/* draft.c. draft_new takes over what an answered TREE_OPEN gave. */
Draft *draft_new(Drafts *drafts, TreeCall *opened);
void draft_make_folder(Draft *draft);
Draft *draft_ref(Draft *draft);
void draft_unref(Draft *draft);
bool draft_fill(Draft *draft, GBytes *content, GError **error);

/* drafts.c. Naming a draft puts it at its path in place of any other. */
Draft *drafts_find(Drafts *drafts, const Caller *caller, const char *path);
void drafts_name(Draft *draft);
void drafts_unname(Draft *draft);
void drafts_linger(Draft *draft);
Draft *drafts_find_parent(Drafts *drafts, const Caller *caller, const char *path); /* a staged folder, or NULL */
GPtrArray *drafts_under(Drafts *drafts, const Caller *caller, const char *folder);
void drafts_discard_under(Drafts *drafts, const Caller *caller, const char *folder, gint64 touched_before);
DraftUsage *drafts_usage(Drafts *drafts, const Caller *caller);
bool drafts_have_room(Drafts *drafts, const Caller *caller, const char *path, GError **error);
void drafts_count(Draft *draft, bool counted);

/* members.c. A member is a file, link or folder inside a staged folder. */
bool path_is_member(const char *path);
Draft *member_find(Draft *folder, const char *below);

/* Whether one more member may be made at `path`; and whether `draft` may move there with all that is in it. */
bool members_have_room(const DraftUsage *usage, const char *path, GError **error);
bool member_fits_at(const Draft *draft, const char *path, GError **error);

/* member_attach takes a reference, which member_detach drops. */
void member_attach(Draft *folder, Draft *draft);
void member_detach(Draft *draft);
void member_count(Draft *draft, bool is_member);

/* Finds room for a member to grow to `size`. Litter for which there is none becomes hollow. */
bool member_charge(Draft *draft, gint64 size, GError **error);
void member_refund(Draft *draft);
bool member_check_kept(const Draft *draft, GError **error);

/* A staged folder as a tar, without its litter. */
GBytes *members_pack(const Draft *folder, GError **error);
