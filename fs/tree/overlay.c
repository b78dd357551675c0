/* Calls on paths: each is answered by a draft, or goes on to the inner tree. */
#include "fs/tree/draft.h"
#include "grader/core/request.h"

/* A call that waits for one of the inner tree's. */
typedef struct {
    Drafts *drafts;
    TreeCall *outer, *inner;
    Draft *draft;
} Relay;

static void cancel_relay(TreeCall *call)
{
    tree_cancel(((Relay *)call->parked)->inner);
}

/* The inner call is the caller's to start. */
static TreeCall *relay(Drafts *drafts, TreeCall *outer, Draft *draft, TreeOp op, const char *path, TreeDone done)
{
    Relay *pending = g_new(Relay, 1);
    *pending = (Relay){drafts, outer, tree_call_new(op, &outer->caller, path, done, pending), draft};
    outer->cancel = cancel_relay;
    outer->parked = pending;
    return pending->inner;
}

static void listed(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    TreeCall *outer = pending->outer;
    outer->cursor = g_steal_pointer(&call->cursor);
    GArray *empty = outer->entries;
    outer->entries = call->entries;
    call->entries = empty;
    g_autoptr(GPtrArray) found = drafts_under(pending->drafts, &outer->caller, outer->path);
    for (guint i = 0; i < found->len; i++) {
        const Draft *draft = found->pdata[i];
        const char *name = tree_leaf(draft->path);
        if (!draft->linger && name == draft->path + strlen(outer->path) + 1)
            tree_add_entry(outer, name, draft->members != NULL);
    }
    tree_finish_with(outer, call->error);
}

/* A whole file, a folder or a link, for a path that only stages. */
static void staging_opened(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    TreeCall *outer = pending->outer;
    if (!call->error && drafts_have_room(pending->drafts, &call->caller, call->path, &call->error)) {
        Draft *draft = draft_new(pending->drafts, call);
        draft->is_link = outer->op == TREE_LINK;
        if (outer->op == TREE_MKDIR)
            draft_make_folder(draft);
        /* A member is named first, since its place decides which room it takes. */
        if (path_is_member(call->path))
            drafts_name(draft);
        bool is_whole = !outer->data || draft_fill(draft, outer->data, &call->error);
        if (is_whole && !draft->parent)
            drafts_name(draft);
        outer->stat = draft_stat(draft);
        draft_unref(draft);
    }
    tree_finish_with(outer, call->error);
}

static void moved_to_staging(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    Draft *draft = pending->draft;
    if (!call->error && path_is_member(call->path) && !draft->is_member)
        member_charge(draft, spool_size(draft->spool), &call->error);
    if (!call->error) {
        drafts_unname(draft);
        tree_release(&draft->hold, NULL);
        g_free(draft->path);
        draft->path = g_strdup(call->path);
        draft->rule = WRITE_STAGED;
        draft->limit = call->limit;
        drafts_count(draft, true);
        drafts_name(draft);
    }
    draft_unref(draft);
    tree_finish_with(pending->outer, call->error);
}

/* Success means that the tree has it; after a refusal the file is where it was. */
static void handed_in(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    Draft *draft = pending->draft;
    if (call->error) {
        draft->sealed = draft->rule != WRITE_STAGED;
    } else {
        drafts_unname(draft);
        drafts_count(draft, false);
        Draft *replaced = drafts_find(pending->drafts, &call->caller, call->path);
        if (replaced && replaced->linger)
            drafts_unname(replaced);
    }
    if (!call->error && g_str_has_prefix(call->path, "runners/") && g_str_has_suffix(call->path, "/result.json")) {
        g_autofree char *claim = g_path_get_dirname(call->path);
        drafts_discard_under(pending->drafts, &call->caller, claim, G_MAXINT64);
    }
    draft_unref(draft);
    pending->outer->run = g_steal_pointer(&call->run);
    tree_finish_with(pending->outer, call->error);
}

/* The target's name is refused for the same reason, so that wait/ does not show its older run. */
static void spoiled_opened(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    if (!call->error && !call->is_folder && error_code(pending->draft->fault) == ERROR_TOO_BIG)
        request_too_big(tree_leaf(call->path), MIN(call->limit, pending->draft->limit), &call->error);
    const GError *fault = call->error ? call->error : pending->draft->fault;
    tree_release(&call->hold, fault);
    tree_finish_with(pending->outer, fault);
    draft_unref(pending->draft);
}

static bool is_full_folder(const Draft *draft)
{
    return draft->members && g_hash_table_size(draft->members) > 0;
}

/* The kernel checks most of this for a mount, but nobody does over HTTPS. */
static bool check_move(Drafts *drafts, const Draft *draft, TreeCall *call)
{
    GError **error = &call->error;
    if (!path_is_member(call->target) && draft->is_link)
        return fail(error, ERROR_DENIED, "A link can only be in a staged folder. Copy the file itself.");
    if (!path_is_member(call->target) && !member_check_kept(draft, error))
        return false;
    if (!draft->members || !tree_stages(call->target))
        return true;
    g_autofree char *inside = tree_join(call->path, "");
    if (!tree_below_tmp(call->target) || g_str_has_prefix(call->target, inside))
        return fail(error, ERROR_DENIED, "A folder cannot go there. Move it to queue/new/PROBLEM or PROBLEM.LABEL.");
    const Draft *replaced = drafts_find(drafts, &call->caller, call->target);
    if (replaced && (!replaced->members || is_full_folder(replaced)))
        return fail(error, ERROR_CONFLICT, "Something else has that name. Remove it first.");
    return member_fits_at(draft, call->target, error);
}

static void open_target(Drafts *drafts, Draft *draft, TreeCall *call, TreeDone done)
{
    TreeCall *open = relay(drafts, call, draft_ref(draft), TREE_OPEN, call->target, done);
    open->is_folder = draft->members != NULL;
    tree_start(&drafts->tree, open);
}

static void move(Drafts *drafts, Draft *draft, TreeCall *call)
{
    if (!check_move(drafts, draft, call)) {
        tree_finish(call);
        return;
    }
    if (tree_stages(call->target)) {
        open_target(drafts, draft, call, moved_to_staging);
        return;
    }
    GBytes *content = NULL;
    if (draft->members) {
        /* What was wrong with it at the last try may have been mended. */
        g_clear_error(&draft->fault);
        content = members_pack(draft, &draft->fault);
    } else if (!draft->fault) {
        content = spool_bytes(draft->spool, &call->error);
    }
    if (draft->fault) {
        open_target(drafts, draft, call, spoiled_opened);
        return;
    }
    if (!content) {
        tree_finish(call);
        return;
    }
    draft->sealed = true;
    tree_release(&draft->hold, NULL);
    TreeCall *write = relay(drafts, call, draft_ref(draft), TREE_WRITE, call->target, handed_in);
    write->data = content;
    write->is_folder = draft->members != NULL;
    write->cannot_wait = call->cannot_wait;
    tree_start(drafts->inner, write);
}

static void list_members(const Draft *folder, TreeCall *call)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(folder->members), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        const Draft *member = g_hash_table_lookup(folder->members, name->data);
        tree_add_entry(call, name->data, member->members != NULL);
    }
    g_clear_pointer(&call->cursor, g_free);
}

static void act_on_draft(Drafts *drafts, Draft *draft, TreeCall *call)
{
    if (call->op == TREE_RENAME) {
        move(drafts, draft, call);
        return;
    }
    call->stat = draft_stat(draft);
    if (call->op == TREE_MKDIR || call->op == TREE_LINK) {
        fail(&call->error, ERROR_CONFLICT, "It exists already.");
    } else if (call->op == TREE_READ && draft->members) {
        fail(&call->error, ERROR_INVALID, "That is a folder, not a file.");
    } else if (call->op == TREE_READ) {
        call->data = draft_read(draft, MAX(0, call->offset), (size_t)MAX(0, call->size), &call->error);
    } else if (call->op == TREE_REMOVE && is_full_folder(draft)) {
        fail(&call->error, ERROR_CONFLICT, "The folder is not empty. Remove what is in it first.");
    } else if (call->op == TREE_REMOVE) {
        draft->abandoned = true;
        drafts_unname(draft);
    } else if (call->op == TREE_LIST && draft->members) {
        list_members(draft, call);
    } else if (call->op == TREE_LIST) {
        fail(&call->error, ERROR_CONFLICT, "That is a file, not a folder.");
    }
    tree_finish(call);
}

/* The inner tree knows nothing of a staged folder, so a member has the terms that its folder was given. */
static void open_staged(Drafts *drafts, TreeCall *call)
{
    const Draft *present = drafts_find(drafts, &call->caller, call->path);
    if (present && present->members && !call->is_folder) {
        fail(&call->error, ERROR_CONFLICT, "That is a folder. Add a slash and the file's name.");
    } else if (path_is_member(call->path)) {
        const Draft *parent = drafts_find_parent(drafts, &call->caller, call->path);
        call->rule = WRITE_STAGED;
        call->limit = parent ? parent->limit : 0;
        if (!parent)
            fail(&call->error, ERROR_NOT_FOUND, "Its folder is not there. Make that first.");
    } else {
        tree_start(drafts->inner, call);
        return;
    }
    tree_finish(call);
}

/* Whether the call makes a whole draft at once. */
static bool makes_draft(const TreeCall *call)
{
    if (call->op == TREE_LINK)
        return path_is_member(call->path);
    if (call->op == TREE_MKDIR)
        return tree_below_tmp(call->path) != NULL;
    return call->op == TREE_WRITE && tree_stages(call->path);
}

static void start(Tree *tree, TreeCall *call)
{
    Drafts *drafts = (Drafts *)tree;
    bool writes = call->op == TREE_OPEN || call->op == TREE_WRITE;
    Draft *draft = writes ? NULL : drafts_find(drafts, &call->caller, call->path);
    if (draft) {
        act_on_draft(drafts, draft, call);
    } else if (makes_draft(call)) {
        tree_start(tree, relay(drafts, call, NULL, TREE_OPEN, call->path, staging_opened));
    } else if (call->op == TREE_OPEN && tree_below_tmp(call->path)) {
        open_staged(drafts, call);
    } else if (call->op == TREE_LINK) {
        fail(&call->error, ERROR_DENIED, "A link can only be in a staged folder. Copy the file itself.");
        tree_finish(call);
    } else if (call->op == TREE_STAT && path_is_member(call->path)) {
        fail(&call->error, ERROR_NOT_FOUND, "No staged folder has that file.");
        tree_finish(call);
    } else if (call->op == TREE_LIST && !call->cursor && call->caller.role) {
        tree_start(drafts->inner, relay(drafts, call, NULL, TREE_LIST, call->path, listed));
    } else {
        tree_start(drafts->inner, call);
    }
}

static void drafts_free(Tree *tree)
{
    Drafts *drafts = (Drafts *)tree;
    while (g_tree_nnodes(drafts->by_key))
        drafts_unname(g_tree_node_value(g_tree_node_first(drafts->by_key)));
    g_clear_handle_id(&drafts->timer, g_source_remove);
    drafts->inner->free(drafts->inner);
    g_tree_unref(drafts->by_key);
    g_hash_table_unref(drafts->counts);
    g_free(drafts->spool_folder);
    g_free(drafts);
}

Drafts *drafts_new(Tree *inner, const Settings *settings, const char *spool_folder)
{
    Drafts *drafts = g_new(Drafts, 1);
    *drafts = (Drafts){{start, drafts_free},
                       inner,
                       settings,
                       g_strdup(spool_folder),
                       g_tree_new((GCompareFunc)strcmp),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return drafts;
}

Tree *drafts_tree(Drafts *drafts)
{
    return &drafts->tree;
}

bool drafts_are_idle(const Drafts *drafts)
{
    return !drafts->commits;
}
