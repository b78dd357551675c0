/* Calls on a tree, and which paths only stage a file. */
#include "fs/tree/tree.h"

#define CONTESTS "contests/"

static void tree_entry_clear(void *entry)
{
    g_free(((TreeEntry *)entry)->name);
}

TreeCall *tree_call_new(TreeOp op, const Caller *caller, const char *path, TreeDone done, void *user)
{
    TreeCall *call = g_new(TreeCall, 1);
    *call = (TreeCall){.op = op, .caller = *caller, .path = g_strdup(path), .done = done, .user = user};
    if (op == TREE_LIST) {
        call->entries = g_array_new(FALSE, FALSE, sizeof(TreeEntry));
        g_array_set_clear_func(call->entries, tree_entry_clear);
    }
    return call;
}

void tree_start(Tree *tree, TreeCall *call)
{
    tree->start(tree, call);
}

void tree_cancel(TreeCall *call)
{
    void (*cancel)(TreeCall *) = call->cancel;
    call->cancel = NULL;
    if (cancel)
        cancel(call);
}

void tree_release(TreeHold **hold, const GError *fault)
{
    TreeHold *held = g_steal_pointer(hold);
    if (held)
        held->release(held, fault);
}

void tree_finish(TreeCall *call)
{
    call->cancel = NULL;
    if (call->done)
        call->done(call, call->user);
    tree_release(&call->hold, NULL);
    g_clear_pointer(&call->data, g_bytes_unref);
    g_clear_pointer(&call->entries, g_array_unref);
    g_clear_error(&call->error);
    g_free(call->path);
    g_free(call->target);
    g_free(call->cursor);
    g_free(call->run);
    g_free(call);
}

void tree_finish_with(TreeCall *call, const GError *error)
{
    if (error && !call->error)
        call->error = g_error_copy(error);
    tree_finish(call);
}

void tree_add_entry(TreeCall *call, const char *name, bool is_folder)
{
    TreeEntry entry = {g_strdup(name), is_folder};
    g_array_append_val(call->entries, entry);
}

const char *tree_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *tree_join(const char *folder, const char *name)
{
    return g_strconcat(folder, *folder ? "/" : "", name, NULL);
}

bool tree_is_name(const char *name)
{
    return *name && !strchr(name, '/') && !g_str_equal(name, ".") && !g_str_equal(name, "..");
}

const char *tree_within_contest(const char *path)
{
    const char *slash = g_str_has_prefix(path, CONTESTS) ? strchr(path + strlen(CONTESTS), '/') : NULL;
    return slash ? slash + 1 : path;
}

bool tree_may_hold_passwords(const char *path)
{
    return g_str_has_prefix(path, CONTESTS) && tree_within_contest(path) == path;
}

/* What editors, file managers and download tools leave beside the real file. */
static bool is_scratch(const char *name)
{
    static const char *const SUFFIXES[] = {"~", ".swp", ".swx", ".swo", ".tmp", ".part", ".filepart", ".crdownload"};
    static const char *const NAMES[] = {"4913", "Thumbs.db", "desktop.ini", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(SUFFIXES); i++)
        if (g_str_has_suffix(name, SUFFIXES[i]))
            return true;
    return *name == '.' || (*name == '#' && g_str_has_suffix(name, "#")) || g_strv_contains(NAMES, name);
}

bool tree_was_replaced(const char *path, const TreeStat *opened, const TreeStat *now)
{
    return g_str_has_prefix(tree_within_contest(path), "problems/") && !tree_stages(path) &&
           (opened->size != now->size || opened->mtime != now->mtime);
}

const char *tree_below_tmp(const char *path)
{
    static const char TMP[] = "queue/tmp/";
    path = tree_within_contest(path);
    return g_str_has_prefix(path, TMP) ? path + strlen(TMP) : NULL;
}

bool tree_stages(const char *path)
{
    static const char *const IN_CLAIM[] = {"job.json", "source",    "input",       "parts",    "lease",
                                           "logs.txt", "files.zip", "result.json", "rejected", NULL};
    const char *name = tree_leaf(path);
    if (tree_below_tmp(path) || is_scratch(name))
        return true;
    unsigned depth = 0;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    return depth == 3 && g_str_has_prefix(path, "runners/") && !g_strv_contains(IN_CLAIM, name);
}
