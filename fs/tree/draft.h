/* What drafts.c (the overlay of paths) and draft.c (one file being written) share. */
#pragma once

#include "fs/tree/drafts.h"
#include "grader/base/spool.h"

struct Drafts {
    Tree tree;
    Tree *inner;
    const Settings *settings;
    char *spool_folder;
    GTree *by_key;      /* the drafts that have a name, each with a reference */
    GHashTable *counts; /* of unfinished drafts, by their user's interned key */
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
};

/* draft.c. draft_new takes over what an answered TREE_OPEN gave. */
Draft *draft_new(Drafts *drafts, TreeCall *opened);
Draft *draft_ref(Draft *draft);
void draft_unref(Draft *draft);
bool draft_fill(Draft *draft, GBytes *content, GError **error);

/* drafts.c. Naming a draft puts it at its path in place of any other. */
Draft *drafts_find(Drafts *drafts, const Caller *caller, const char *path);
void drafts_name(Draft *draft);
void drafts_unname(Draft *draft);
void drafts_linger(Draft *draft);
bool drafts_have_room(Drafts *drafts, const Caller *caller, GError **error);
void drafts_count(Draft *draft, bool counted);
