/* Points by the keys of 2023-07 and 2025-09: max_score and score_aggregation. */
#include "grader/base/error.h"
#include "grader/problem/formats/icpc_score.h"

/* A key of the later formats, by its final name or by its name in the drafts, under `scoring`. */
static json_t *modern_setting(const DataNode *node, const char *key, const char *draft_key)
{
    return json_member(node->file.root, key) ?: json_member(json_member(node->file.root, "scoring"), draft_key);
}

/* Leaves *stated false for a case, and for a folder that does not give its points. */
static bool modern_points(const DataNode *node, mpq_t points, bool *stated, GError **error)
{
    json_t *value = node->item ? NULL : modern_setting(node, "max_score", "score");
    *stated = value != NULL;
    if (!value)
        return true;
    const char *text = json_string_value(value) ?: "";
    if (g_ascii_strcasecmp(text, "unbounded") == 0)
        return package_refuse(node->file.name, "unbounded scores", error);
    if (!fraction_parse(points, text) || mpq_sgn(points) < 0)
        return fail(error, ERROR_INVALID, "%s: the score is \"%s\". Write a number, such as 30.", node->file.name,
                    text);
    return true;
}

/* What each child that does not give its own points gets: an equal part of the rest. */
static bool equal_part(const Icpc *icpc, const DataNode *node, const mpq_t points, mpq_t part, GError **error)
{
    g_auto(Fraction) own;
    mpq_init(own);
    mpq_set(part, points);
    guint unstated = 0;
    for (guint i = 0; i < node->children->len; i++) {
        bool stated;
        if (!modern_points(node->children->pdata[i], own, &stated, error))
            return false;
        if (stated)
            mpq_sub(part, part, own);
        unstated += !stated;
    }
    if (unstated > 0 && mpq_sgn(part) < 0)
        return fail(error, ERROR_INVALID, "the groups of %s are worth more than it is. Raise its max_score.",
                    node->name);
    if (unstated == 0 && mpq_sgn(part) != 0)
        package_warn(icpc->package,
                     "the groups of %s are worth %g together, which is what counts, but its own max_score is %g. Make "
                     "them agree.",
                     node->name, mpq_get_d(points) - mpq_get_d(part), mpq_get_d(points));
    icpc_divide(part, MAX(unstated, 1));
    return true;
}

/* The least of several groups is one flat group only if none of them adds up, and each is worth the whole. */
static bool check_inside_minimum(const DataNode *folder, const DataNode *outer, const mpq_t points, GError **error)
{
    if (yaml_has_word(modern_setting(folder, "score_aggregation", "aggregation"), "sum"))
        return package_refuse(folder->file.name, "a sum inside a group that is not one", error);
    g_auto(Fraction) own;
    mpq_init(own);
    bool stated;
    if (!modern_points(folder, own, &stated, error))
        return false;
    bool takes_least = yaml_has_word(modern_setting(outer, "score_aggregation", "aggregation"), "min");
    if (takes_least && stated && !mpq_equal(own, points))
        return package_refuse(folder->file.name, "a max_score of its own inside a \"min\" group", error);
    return true;
}

static bool weigh_modern_minimum(const Icpc *icpc, const DataNode *node, const mpq_t points, GError **error)
{
    g_autoptr(GPtrArray) cases = data_node_cases(node);
    for (guint i = 0; i < cases->len; i++) {
        const DataNode *each = cases->pdata[i];
        for (const DataNode *above = each->parent; above != node; above = above->parent)
            if (!check_inside_minimum(above, node, points, error))
                return false;
        if (validator_is_program(icpc->package->manifest->validator))
            each->item->full_score = mpq_get_d(points);
    }
    icpc_group_minimum(icpc->package->manifest, node, points);
    return true;
}

static bool weigh_modern(const Icpc *icpc, const DataNode *node, const mpq_t points, GError **error)
{
    json_t *how = modern_setting(node, "score_aggregation", "aggregation");
    bool is_secret = node->parent->parent == NULL;
    if (yaml_has_word(how, "min") || yaml_has_word(how, "pass-fail") || (!how && !is_secret))
        return weigh_modern_minimum(icpc, node, points, error);
    if (how && !yaml_has_word(how, "sum"))
        return fail(error, ERROR_INVALID, "%s: the aggregation is unknown. Use sum, min or pass-fail.",
                    node->file.name);
    g_auto(Fraction) part, own;
    mpq_inits(part, own, NULL);
    if (!equal_part(icpc, node, points, part, error))
        return false;
    for (guint i = 0; i < node->children->len; i++) {
        const DataNode *child = node->children->pdata[i];
        bool stated;
        if (child->item) {
            icpc_group_sum(icpc->package->manifest, node, i, true);
            mpq_set(child->item->weight, part);
            if (validator_is_program(icpc->package->manifest->validator))
                child->item->full_score = mpq_get_d(part);
            continue;
        }
        if (!modern_points(child, own, &stated, error))
            return false;
        if (!weigh_modern(icpc, child, stated ? own : part, error))
            return false;
    }
    return true;
}

/* In 2025-09 only a folder with a test_group.yaml is a group. Any other just holds cases for the folder above it. */
static void dissolve_plain_folders(DataNode *node)
{
    gsize count = 0;
    g_autofree DataNode **children = (DataNode **)g_ptr_array_steal(node->children, &count);
    for (gsize i = 0; i < count; i++) {
        DataNode *child = children[i];
        if (child->children)
            dissolve_plain_folders(child);
        if (!child->children || child->file.name) {
            g_ptr_array_add(node->children, child);
            continue;
        }
        g_ptr_array_extend_and_steal(node->children, g_steal_pointer(&child->children));
        data_node_free(child);
    }
    for (guint i = 0; i < node->children->len; i++)
        ((DataNode *)node->children->pdata[i])->parent = node;
}

/* Beside groups, a folder without a test_group.yaml has most likely lost it. */
static bool check_all_or_none_are_groups(const DataNode *secret, GError **error)
{
    const DataNode *group = NULL, *plain = NULL;
    for (guint i = 0; i < secret->children->len; i++) {
        const DataNode *child = secret->children->pdata[i];
        if (child->children && child->file.name)
            group = child;
        else if (child->children)
            plain = child;
    }
    if (group && plain)
        return fail(error, ERROR_INVALID,
                    "%s makes a group, but the folder of %s has no test_group.yaml. Add one there.", group->file.name,
                    plain->name);
    return true;
}

/* Only data/secret/ and its folders give points in the later formats. */
static void warn_of_points_elsewhere(const Package *package, const DataNode *root)
{
    static const char WHY[] = "only data/secret and its groups give points. Move it there.";
    data_node_warn_of_keys(&(DataNode){.file = root->file}, package, ICPC_MODERN_SCORE_KEYS, WHY);
    if (root->children->len > 1)
        data_node_warn_of_keys(root->children->pdata[0], package, ICPC_MODERN_SCORE_KEYS, WHY);
}

bool icpc_weigh_modern(const Icpc *icpc, DataNode *root, GError **error)
{
    warn_of_points_elsewhere(icpc->package, root);
    DataNode *secret = root->children->pdata[root->children->len - 1];
    if (icpc->edition == ICPC_2025) {
        if (!check_all_or_none_are_groups(secret, error))
            return false;
        dissolve_plain_folders(secret);
    }
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 100, 1);
    bool stated;
    if (!modern_points(secret, points, &stated, error))
        return false;
    return weigh_modern(icpc, secret, points, error);
}
