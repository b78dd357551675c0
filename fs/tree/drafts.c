/* The drafts that have a name, and how many each user has. */
#include "fs/tree/drafts.h"

#include "fs/tree/draft.h"

#define LINGER_SECONDS 3

static char *make_key(const Caller *caller, const char *path)
{
    return g_strconcat(role_name(caller->role), ":", caller->name, "\n", path, NULL);
}

DraftUsage *drafts_usage(Drafts *drafts, const Caller *caller)
{
    g_autofree char *user = make_key(caller, "");
    DraftUsage *usage = g_hash_table_lookup(drafts->counts, user);
    if (!usage) {
        usage = g_new0(DraftUsage, 1);
        g_hash_table_insert(drafts->counts, g_steal_pointer(&user), usage);
    }
    return usage;
}

void drafts_count(Draft *draft, bool counted)
{
    if (counted != draft->counted)
        draft->usage->unfinished += counted ? 1 : -1;
    draft->counted = counted;
}

Draft *drafts_find(Drafts *drafts, const Caller *caller, const char *path)
{
    if (!g_tree_nnodes(drafts->by_key) || !caller->role)
        return NULL;
    if (path_is_member(path)) {
        const char *slash = strchr(tree_below_tmp(path), '/');
        g_autofree char *top = g_strndup(path, slash - path);
        return member_find(drafts_find(drafts, caller, top), slash + 1);
    }
    g_autofree char *key = make_key(caller, path);
    return g_tree_lookup(drafts->by_key, key);
}

Draft *drafts_find_parent(Drafts *drafts, const Caller *caller, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    Draft *parent = drafts_find(drafts, caller, above);
    return parent && parent->members ? parent : NULL;
}

void drafts_unname(Draft *draft)
{
    if (draft->parent) {
        member_detach(draft);
        return;
    }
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
    if (path_is_member(draft->path)) {
        drafts_count(draft, false);
        member_attach(drafts_find_parent(draft->drafts, &draft->caller, draft->path), draft_ref(draft));
        return;
    }
    member_count(draft, false);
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
GPtrArray *drafts_under(Drafts *drafts, const Caller *caller, const char *folder)
{
    g_autofree char *path = tree_join(folder, ""), *prefix = make_key(caller, path);
    GPtrArray *found = g_ptr_array_new();
    for (GTreeNode *node = g_tree_lower_bound(drafts->by_key, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        g_ptr_array_add(found, g_tree_node_value(node));
    return found;
}

void drafts_discard_under(Drafts *drafts, const Caller *caller, const char *folder, gint64 touched_before)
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
        drafts_discard_under(drafts, &call->caller, call->path, G_MAXINT64);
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

bool drafts_have_room(Drafts *drafts, const Caller *caller, const char *path, GError **error)
{
    if (path_is_member(path))
        return members_have_room(drafts_usage(drafts, caller), path, error);
    const Settings *settings = drafts->settings;
    const int *count = &drafts_usage(drafts, caller)->unfinished;
    /* Ahead of the cap, since a remote tree answers later. */
    if (*count > settings->max_drops / 2 && !drafts->probes)
        discard_orphans(drafts, caller);
    if (*count >= settings->max_drops)
        drafts_discard_under(drafts, caller, "", g_get_monotonic_time() - settings->upload_deadline);
    return *count < settings->max_drops ||
           fail(error, ERROR_BUSY, "You have %d unfinished files (max_drops). Close, submit or remove some.", *count);
}
