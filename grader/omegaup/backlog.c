/* The backlog as one balanced tree, from id to nothing, for each kind of run. */
#include "grader/omegaup/backlog.h"

struct Backlog {
    GTree *fresh, *rejudges;
};

static int compare(const void *a, const void *b)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) - (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

Backlog *backlog_new(void)
{
    return g_memdup2(&(Backlog){g_tree_new(compare), g_tree_new(compare)}, sizeof(Backlog));
}

void backlog_free(Backlog *backlog)
{
    g_tree_unref(backlog->fresh);
    g_tree_unref(backlog->rejudges);
    g_free(backlog);
}

gint64 backlog_length(const Backlog *backlog)
{
    return g_tree_nnodes(backlog->fresh) + g_tree_nnodes(backlog->rejudges);
}

bool backlog_remove(Backlog *backlog, gint64 id)
{
    return g_tree_remove(backlog->fresh, GSIZE_TO_POINTER(id)) ||
           g_tree_remove(backlog->rejudges, GSIZE_TO_POINTER(id));
}

void backlog_add(Backlog *backlog, gint64 id, bool fresh)
{
    backlog_remove(backlog, id);
    g_tree_insert(fresh ? backlog->fresh : backlog->rejudges, GSIZE_TO_POINTER(id), NULL);
}

bool backlog_pop(Backlog *backlog, gint64 *id, bool *fresh)
{
    *fresh = g_tree_nnodes(backlog->fresh) > 0;
    GTreeNode *first = g_tree_node_first(*fresh ? backlog->fresh : backlog->rejudges);
    if (!first)
        return false;
    *id = (gint64)GPOINTER_TO_SIZE(g_tree_node_key(first));
    return backlog_remove(backlog, *id);
}

void backlog_merge(Backlog *backlog, Backlog *from)
{
    gint64 id;
    bool fresh;
    while (backlog_pop(from, &id, &fresh))
        backlog_add(backlog, id, fresh);
}
