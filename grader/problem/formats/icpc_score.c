/* Making the groups of an ICPC scoring problem, whichever keys give its points. */
#include "grader/problem/formats/icpc_score.h"

void icpc_divide(mpq_t value, guint count)
{
    mpz_mul_ui(mpq_denref(value), mpq_denref(value), count);
    mpq_canonicalize(value);
}

void icpc_group_minimum(Manifest *manifest, const DataNode *node, const mpq_t points)
{
    g_autoptr(GPtrArray) cases = data_node_cases(node);
    data_node_join(node, manifest_add_group(manifest, *node->name ? node->name : "data"));
    for (guint i = 0; i < cases->len; i++) {
        Case *item = ((DataNode *)cases->pdata[i])->item;
        mpq_set(item->weight, points);
        icpc_divide(item->weight, cases->len);
    }
}

void icpc_group_sum(Manifest *manifest, const DataNode *node, guint index, bool keep_going)
{
    const DataNode *child = node->children->pdata[index], *before = index > 0 ? node->children->pdata[index - 1] : NULL;
    Group *group = before && before->item ? before->item->group : NULL;
    if (!group) {
        group = manifest_add_group(manifest, index == 0 ? node->name : child->name);
        group->policy = POLICY_EACH;
        group->keep_going = keep_going;
    }
    child->item->group = group;
}
