/* The drafts that have a name, laid over the inner tree. */
#include "fs/tree/drafts.h"

#include "fs/tree/draft.h"
#include "grader/core/request.h"

#define LINGER_SECONDS 3

/* A call that waits for one of the inner tree's. */
typedef struct {
    Drafts *drafts;
    TreeCall *outer, *inner;
    Draft *draft;
} Relay;

static char *make_key(const Caller *caller, const char *path)
{
    return g_strconcat(role_name(caller->role), ":", caller->name, "\n", path, NULL);
}

static int *count_of(Drafts *drafts, const Caller *caller)
{
    g_autofree char *user = make_key(caller, "");
    int *count = g_hash_table_lookup(drafts->counts, user);
    if (!count)
        g_hash_table_insert(drafts->counts, g_steal_pointer(&user), count = g_new0(int, 1));
    return count;
}

void drafts_count(Draft *draft, bool counted)
{
    if (counted != draft->counted)
        *count_of(draft->drafts, &draft->caller) += counted ? 1 : -1;
    draft->counted = counted;
}

Draft *drafts_find(Drafts *drafts, const Caller *caller, const char *path)
{
    g_autofree char *key = g_tree_nnodes(drafts->by_key) && caller->role ? make_key(caller, path) : NULL;
    return key ? g_tree_lookup(drafts->by_key, key) : NULL;
}

void drafts_unname(Draft *draft)
{
    if (draft->linger)
        g_queue_delete_link(&draft->drafts->lingering, g_steal_pointer(&draft->linger));
    g_autofree char *key = g_steal_pointer(&draft->key);
    if (key && g_tree_remove(draft->drafts->by_key, key))
        draft_unref(draft);
}

void drafts_name(Draft *draft)
{
    Draft *before = drafts_find(draft->drafts, &draft->caller, draft->path);
    if (before)
        drafts_unname(before);
    draft->key = make_key(&draft->caller, draft->path);
    g_tree_insert(draft->drafts->by_key, draft->key, draft_ref(draft));
}

static gboolean end_lingering(void *data)
{
    Drafts *drafts = data;
    gint64 before = g_get_monotonic_time() - LINGER_SECONDS * G_TIME_SPAN_SECOND;
    while (drafts->lingering.head && ((Draft *)drafts->lingering.head->data)->touched < before)
        drafts_unname(drafts->lingering.head->data);
    if (!drafts->lingering.head)
        drafts->timer = 0;
    return drafts->timer != 0;
}

void drafts_linger(Draft *draft)
{
    Drafts *drafts = draft->drafts;
    drafts_count(draft, false);
    if (!draft->key)
        return;
    draft->touched = g_get_monotonic_time();
    g_queue_push_tail(&drafts->lingering, draft);
    draft->linger = drafts->lingering.tail;
    if (drafts->lingering.length > drafts->settings->max_drops)
        drafts_unname(drafts->lingering.head->data);
    if (!drafts->timer)
        drafts->timer = g_timeout_add_seconds(1, end_lingering, drafts);
}

/* The caller's drafts in a folder and below it. */
static GPtrArray *drafts_under(Drafts *drafts, const Caller *caller, const char *folder)
{
    g_autofree char *path = tree_join(folder, ""), *prefix = make_key(caller, path);
    GPtrArray *found = g_ptr_array_new();
    for (GTreeNode *node = g_tree_lower_bound(drafts->by_key, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        g_ptr_array_add(found, g_tree_node_value(node));
    return found;
}

static void discard_under(Drafts *drafts, const Caller *caller, const char *folder, gint64 touched_before)
{
    g_autoptr(GPtrArray) found = drafts_under(drafts, caller, folder);
    for (guint i = 0; i < found->len; i++) {
        Draft *draft = found->pdata[i];
        if (!draft->writers && !draft->sealed && draft->touched < touched_before)
            drafts_unname(draft);
    }
}

static void probed(TreeCall *call, void *user)
{
    Drafts *drafts = user;
    drafts->probes--;
    if (call->error && error_code(call->error) == ERROR_NOT_FOUND)
        discard_under(drafts, &call->caller, call->path, G_MAXINT64);
}

/* A claim may end unseen by this layer, and leave its scratch files behind. */
static void discard_orphans(Drafts *drafts, const Caller *caller)
{
    g_autoptr(GPtrArray) found = drafts_under(drafts, caller, "runners");
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < found->len; i++)
        if (((Draft *)found->pdata[i])->rule == WRITE_STAGED)
            g_hash_table_add(folders, g_path_get_dirname(((Draft *)found->pdata[i])->path));
    GHashTableIter each;
    void *folder = NULL;
    for (g_hash_table_iter_init(&each, folders); g_hash_table_iter_next(&each, &folder, NULL);) {
        drafts->probes++;
        tree_start(drafts->inner, tree_call_new(TREE_STAT, caller, folder, probed, drafts));
    }
}

bool drafts_have_room(Drafts *drafts, const Caller *caller, GError **error)
{
    const Settings *settings = drafts->settings;
    const int *count = count_of(drafts, caller);
    /* Ahead of the cap, since a remote tree answers later. */
    if (*count > settings->max_drops / 2 && !drafts->probes)
        discard_orphans(drafts, caller);
    if (*count >= settings->max_drops)
        discard_under(drafts, caller, "", g_get_monotonic_time() - settings->upload_deadline);
    return *count < settings->max_drops ||
           fail(error, ERROR_BUSY, "You have %d unfinished files (max_drops). Close, submit or remove some.", *count);
}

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
            tree_add_entry(outer, name, false);
    }
    tree_finish_with(outer, call->error);
}

/* A whole file for a path that only stages. */
static void staging_opened(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    TreeCall *outer = pending->outer;
    if (!call->error && drafts_have_room(pending->drafts, &call->caller, &call->error)) {
        Draft *draft = draft_new(pending->drafts, call);
        if (draft_fill(draft, outer->data, &call->error))
            drafts_name(draft);
        draft_unref(draft);
    }
    tree_finish_with(outer, call->error);
}

static void moved_to_staging(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    Draft *draft = pending->draft;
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
        discard_under(pending->drafts, &call->caller, claim, G_MAXINT64);
    }
    draft_unref(draft);
    pending->outer->run = g_steal_pointer(&call->run);
    tree_finish_with(pending->outer, call->error);
}

/* The target's name is refused for the same reason, so that wait/ does not show its older run. */
static void spoiled_opened(TreeCall *call, void *user)
{
    g_autofree Relay *pending = user;
    if (!call->error && error_code(pending->draft->fault) == ERROR_TOO_BIG)
        request_too_big(tree_leaf(call->path), MIN(call->limit, pending->draft->limit), &call->error);
    const GError *fault = call->error ? call->error : pending->draft->fault;
    tree_release(&call->hold, fault);
    tree_finish_with(pending->outer, fault);
    draft_unref(pending->draft);
}

static void move(Drafts *drafts, Draft *draft, TreeCall *call)
{
    bool stages = tree_stages(call->target);
    if (stages || draft->fault) {
        TreeDone done = stages ? moved_to_staging : spoiled_opened;
        tree_start(drafts->inner, relay(drafts, call, draft_ref(draft), TREE_OPEN, call->target, done));
        return;
    }
    GBytes *content = spool_bytes(draft->spool, &call->error);
    if (!content) {
        tree_finish(call);
        return;
    }
    draft->sealed = true;
    tree_release(&draft->hold, NULL);
    TreeCall *write = relay(drafts, call, draft_ref(draft), TREE_WRITE, call->target, handed_in);
    write->data = content;
    write->cannot_wait = call->cannot_wait;
    tree_start(drafts->inner, write);
}

static void act_on_draft(Drafts *drafts, Draft *draft, TreeCall *call)
{
    if (call->op == TREE_RENAME) {
        move(drafts, draft, call);
        return;
    }
    call->stat = draft_stat(draft);
    if (call->op == TREE_READ) {
        call->data = draft_read(draft, MAX(0, call->offset), (size_t)MAX(0, call->size), &call->error);
    } else if (call->op == TREE_REMOVE) {
        draft->abandoned = true;
        drafts_unname(draft);
    } else if (call->op == TREE_LIST || call->op == TREE_MKDIR) {
        fail(&call->error, ERROR_CONFLICT, "That is a file, not a folder.");
    }
    tree_finish(call);
}

static void start(Tree *tree, TreeCall *call)
{
    Drafts *drafts = (Drafts *)tree;
    bool writes = call->op == TREE_OPEN || call->op == TREE_WRITE;
    Draft *draft = writes ? NULL : drafts_find(drafts, &call->caller, call->path);
    if (draft)
        act_on_draft(drafts, draft, call);
    else if (call->op == TREE_WRITE && tree_stages(call->path))
        tree_start(drafts->inner, relay(drafts, call, NULL, TREE_OPEN, call->path, staging_opened));
    else if (call->op == TREE_LIST && !call->cursor && call->caller.role)
        tree_start(drafts->inner, relay(drafts, call, NULL, TREE_LIST, call->path, listed));
    else
        tree_start(drafts->inner, call);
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
