/* The key require_pass: groups that are judged only if earlier ones pass. */
#include "grader/base/error.h"
#include "grader/problem/formats/icpc_score.h"

#define MAX_REQUIRED 1000 /* groups, for one group */

typedef struct {
    Manifest *manifest;
    GHashTable *earlier; /* the folders whose cases have all run by now, by name */
} RequiredWalk;

/* The folder's groups, each once; NULL if one of them has other cases too. */
static GPtrArray *groups_of(const DataNode *folder)
{
    g_autoptr(GPtrArray) cases = data_node_cases(folder);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (guint i = 0; i < cases->len; i++) {
        Group *group = ((DataNode *)cases->pdata[i])->item->group;
        if (!group || !g_str_has_prefix(group->name, folder->name))
            return NULL;
        if (groups->len == 0 || groups->pdata[groups->len - 1] != group)
            g_ptr_array_add(groups, group);
    }
    return g_steal_pointer(&groups);
}

/* The format's name is the path below data/. Its drafts leave "secret/" out. */
static const DataNode *find_earlier(const RequiredWalk *walk, const char *path)
{
    g_autofree char *name = g_strdelimit(g_strdup(path), "/", '.');
    g_autofree char *secret = g_strconcat("secret.", name, NULL);
    return g_hash_table_lookup(walk->earlier, name) ?: g_hash_table_lookup(walk->earlier, secret);
}

static bool add_required(RequiredWalk *walk, const DataNode *node, const char *path, GStrvBuilder *names,
                         GError **error)
{
    const DataNode *required = find_earlier(walk, path);
    if (!required)
        return fail(error, ERROR_INVALID,
                    "%s: require_pass names \"%s\", which is not a group with cases before this one. Write one such as "
                    "sample or secret/group1.",
                    node->file.name, path);
    g_autoptr(GPtrArray) cases = data_node_cases(required);
    if (!((DataNode *)cases->pdata[0])->item->group) { /* samples, which give no points */
        g_auto(Fraction) nothing;
        mpq_init(nothing);
        icpc_group_minimum(walk->manifest, required, nothing);
    }
    g_autoptr(GPtrArray) groups = groups_of(required);
    if (!groups)
        return package_refuse(node->file.name, "require_pass of a part of a \"min\" or pass-fail group", error);
    for (guint i = 0; i < groups->len; i++)
        g_strv_builder_add(names, ((Group *)groups->pdata[i])->name);
    return true;
}

static bool link_node(RequiredWalk *walk, const DataNode *node, GError **error)
{
    g_auto(GStrv) paths = yaml_words(data_node_required(node));
    g_autoptr(GPtrArray) groups = node->item || !*paths ? NULL : groups_of(node);
    if (!groups)
        return package_refuse(node->file.name,
                              "require_pass other than as a list of names, for a group that scores by itself", error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (GStrv path = paths; *path; path++)
        if (!add_required(walk, node, *path, builder, error))
            return false;
    g_auto(GStrv) names = g_strv_builder_end(builder);
    if (g_strv_length(names) > MAX_REQUIRED)
        return fail(error, ERROR_TOO_BIG, "%s: require_pass comes to more than %d groups. Name fewer.", node->file.name,
                    MAX_REQUIRED);
    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        g_autoptr(GStrvBuilder) all = g_strv_builder_new();
        if (group->after)
            g_strv_builder_addv(all, (const char **)group->after);
        g_strv_builder_addv(all, (const char **)names);
        g_strfreev(group->after);
        group->after = g_strv_builder_end(all);
    }
    return true;
}

static bool link_tree(RequiredWalk *walk, const DataNode *node, GError **error)
{
    if (data_node_required(node) && !link_node(walk, node, error))
        return false;
    if (node->item)
        return true;
    for (guint i = 0; i < node->children->len; i++)
        if (!link_tree(walk, node->children->pdata[i], error))
            return false;
    g_hash_table_insert(walk->earlier, node->name, (DataNode *)node);
    return true;
}

bool icpc_link_required(const Icpc *icpc, const DataNode *root, GError **error)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    DataNode *first = root->children->pdata[0];
    DataNode *secret = root->children->pdata[root->children->len - 1];
    if (first != secret)
        g_hash_table_insert(earlier, first->name, first);
    return link_tree(&(RequiredWalk){icpc->package->manifest, earlier}, secret, error);
}
