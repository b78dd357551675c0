/* From an ICPC scoring problem's tree to flat groups and weights.
 *
 * A folder takes the minimum of its parts or adds them up. One that takes the minimum becomes a single `min` group,
 * whose cases share its points equally. In one that adds, each run of cases becomes an `each` group. The legacy keys
 * give a case's points and so work from the leaves up; the 2023-07 keys give a folder's, and work from the root down.
 * Whatever cannot be said in these terms is refused. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/icpc_tree.h"

typedef struct {
    const Icpc *icpc;
    Manifest *manifest;
    const Node *top;    /* the root, or secret/ where samples do not count */
    const Node *breaks; /* the outermost folder at whose first failure other groups are skipped, or NULL */
    bool continues;     /* some folder goes on to add more points after a failure */
} Weigher;

static const char *file_name(const Node *node, const char *key)
{
    const YamlFile *from = NULL;
    return node_setting(node, key, &from) ? from->name : "data/secret";
}

static void collect(const Node *node, GPtrArray *cases)
{
    if (node->item)
        g_ptr_array_add(cases, (Node *)node);
    for (guint i = 0; node->children && i < node->children->len; i++)
        collect(node->children->pdata[i], cases);
}

static void divide(mpq_t value, guint count)
{
    mpz_mul_ui(mpq_denref(value), mpq_denref(value), count);
    mpq_canonicalize(value);
}

static void add_minimum_group(Weigher *weigher, const Node *node, const mpq_t points)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    collect(node, cases);
    node_join(node, manifest_add_group(weigher->manifest, node->name));
    for (guint i = 0; i < cases->len; i++) {
        Case *item = ((Node *)cases->pdata[i])->item;
        mpq_set(item->weight, points);
        divide(item->weight, cases->len);
    }
}

/* Puts a folder's child, a case, in the group of the case before it or in a new one. */
static void add_to_sum(Weigher *weigher, const Node *node, guint index, bool keep_going)
{
    const Node *child = node->children->pdata[index], *before = index > 0 ? node->children->pdata[index - 1] : NULL;
    Group *group = before && before->item ? before->item->group : NULL;
    if (!group) {
        group = manifest_add_group(weigher->manifest, index == 0 ? node->name : child->name);
        group->policy = POLICY_EACH;
        group->keep_going = keep_going;
    }
    child->item->group = group;
}

static bool has_flag(const Node *node, const char *flag)
{
    return yaml_has_word(node_setting(node, "grader_flags", NULL), flag);
}

static bool inherited_number(const Node *node, const char *key, double *number, GError **error)
{
    const YamlFile *from = NULL;
    return !node_setting(node, key, &from) || yaml_file_number(from, from->root, key, number, error);
}

/* What a case is worth: accept_score or, where the validator gives scores, its part of its folder's `range`. */
static bool legacy_points(const Weigher *weigher, const Node *node, mpq_t points, GError **error)
{
    double accept = 1, reject = 0;
    if (!inherited_number(node, "accept_score", &accept, error) ||
        !inherited_number(node, "reject_score", &reject, error))
        return false;
    if (reject != 0)
        return package_refuse(file_name(node, "reject_score"), "a reject_score other than 0", error);
    fraction_snap(points, accept);
    if (!weigher->icpc->validator_scores)
        return true;
    if (!node_setting(node, "accept_score", NULL)) {
        g_auto(GStrv) range = yaml_words(node_setting(node, "range", NULL));
        double most = g_strv_length(range) == 2 ? g_ascii_strtod(range[1], NULL) : INFINITY;
        if (!isfinite(most) || most < 0)
            return package_refuse(file_name(node, "range"), "scores with no upper bound in \"range\"", error);
        fraction_snap(points, most);
        if (!has_flag(node, "min") && !has_flag(node, "avg"))
            divide(points, node->parent->children->len);
    }
    node->item->full_score = mpq_get_d(points);
    return true;
}

static bool weigh_legacy_minimum(Weigher *weigher, const Node *node, GError **error)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    collect(node, cases);
    g_auto(Fraction) points, least;
    mpq_inits(points, least, NULL);
    for (guint i = 0; i < cases->len; i++) {
        const Node *each = cases->pdata[i];
        for (const Node *above = each->parent; above != node; above = above->parent)
            if (!has_flag(above, "min"))
                return package_refuse(file_name(above, "grader_flags"), "a sum inside a \"min\" group", error);
        if (!legacy_points(weigher, each, points, error))
            return false;
        if (i == 0 || mpq_cmp(points, least) < 0)
            mpq_set(least, points);
    }
    add_minimum_group(weigher, node, least);
    return true;
}

static void take_average(const Node *node)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    collect(node, cases);
    for (guint i = 0; i < cases->len; i++)
        divide(((Node *)cases->pdata[i])->item->weight, node->children->len);
}

static void note_on_reject(Weigher *weigher, const Node *node, bool keep_going)
{
    bool nested = false;
    for (guint i = 0; i < node->children->len; i++)
        nested |= !((Node *)node->children->pdata[i])->item;
    if (node->children->len > 1 && keep_going)
        weigher->continues = true;
    else if (node->children->len > 1 && nested && (!weigher->breaks || !weigher->breaks->parent))
        weigher->breaks = node;
}

static bool weigh_legacy(Weigher *weigher, const Node *node, GError **error)
{
    if (has_flag(node, "max") || has_flag(node, "always_accept"))
        return package_refuse(file_name(node, "grader_flags"), "the grader flags max and always_accept", error);
    if (has_flag(node, "min") && node->parent)
        return weigh_legacy_minimum(weigher, node, error);
    if (has_flag(node, "min") && node->children->len > 1)
        return package_refuse(file_name(node, "grader_flags"), "\"min\" over samples without ignore_sample", error);
    bool keep_going = yaml_has_word(node_setting(node, "on_reject", NULL), "continue");
    note_on_reject(weigher, node, keep_going);
    for (guint i = 0; i < node->children->len; i++) {
        const Node *child = node->children->pdata[i];
        if (child->item)
            add_to_sum(weigher, node, i, keep_going);
        if (!(child->item ? legacy_points(weigher, child, child->item->weight, error)
                          : weigh_legacy(weigher, child, error)))
            return false;
    }
    if (has_flag(node, "avg"))
        take_average(node);
    return true;
}

/* A failed sample is let off stopping the rest, since `break` is merely the root's default. */
static bool choose_stop(Weigher *weigher, GError **error)
{
    if (weigher->breaks && !weigher->continues)
        weigher->manifest->stop = STOP_RUN;
    else if (weigher->breaks && weigher->breaks->parent)
        return package_refuse(file_name(weigher->breaks, "on_reject"),
                              "\"on_reject: break\" over groups together with \"on_reject: continue\"", error);
    return true;
}

/* A 2023-07 key, by its final name or by its name in the drafts, under `scoring`. */
static json_t *modern_setting(const Node *node, const char *key, const char *draft_key)
{
    return json_member(node->file.root, key) ?: json_member(json_member(node->file.root, "scoring"), draft_key);
}

/* Leaves *stated false for a case, and for a folder that does not give its points. */
static bool modern_points(const Node *node, mpq_t points, bool *stated, GError **error)
{
    const char *text = node->item ? NULL : json_string_value(modern_setting(node, "max_score", "score"));
    *stated = text != NULL;
    if (text && g_ascii_strcasecmp(text, "unbounded") == 0)
        return package_refuse(node->file.name, "unbounded scores", error);
    return !text || (fraction_parse(points, text) && mpq_sgn(points) >= 0) ||
           fail(error, ERROR_INVALID, "%s: the score is \"%s\". Write a number, such as 30.", node->file.name, text);
}

/* What each child that does not give its own points gets: an equal part of the rest. */
static bool equal_part(const Node *node, const mpq_t points, mpq_t part, GError **error)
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
    divide(part, MAX(unstated, 1));
    return unstated == 0 || mpq_sgn(part) >= 0 ||
           fail(error, ERROR_INVALID, "the groups of %s are worth more than it is. Raise its max_score.", node->name);
}

static bool weigh_modern_minimum(Weigher *weigher, const Node *node, const mpq_t points, GError **error)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    collect(node, cases);
    for (guint i = 0; i < cases->len; i++) {
        const Node *each = cases->pdata[i];
        for (const Node *above = each->parent; above != node; above = above->parent)
            if (yaml_has_word(modern_setting(above, "score_aggregation", "aggregation"), "sum"))
                return package_refuse(above->file.name, "a sum inside a group that is not one", error);
        if (validator_is_program(weigher->manifest->validator))
            each->item->full_score = mpq_get_d(points);
    }
    add_minimum_group(weigher, node, points);
    return true;
}

static bool weigh_modern(Weigher *weigher, const Node *node, const mpq_t points, GError **error)
{
    json_t *how = modern_setting(node, "score_aggregation", "aggregation");
    if (modern_setting(node, "require_pass", "require_pass") || modern_setting(node, "require-pass", "require-pass"))
        return package_refuse(node->file.name, "require_pass", error);
    if (yaml_has_word(how, "min") || yaml_has_word(how, "pass-fail") || (!how && node != weigher->top))
        return weigh_modern_minimum(weigher, node, points, error);
    if (how && !yaml_has_word(how, "sum"))
        return fail(error, ERROR_INVALID, "%s: the aggregation is unknown. Use sum, min or pass-fail.",
                    node->file.name);
    g_auto(Fraction) part, own;
    mpq_inits(part, own, NULL);
    if (!equal_part(node, points, part, error))
        return false;
    for (guint i = 0; i < node->children->len; i++) {
        const Node *child = node->children->pdata[i];
        bool stated;
        if (child->item) {
            add_to_sum(weigher, node, i, true);
            mpq_set(child->item->weight, part);
            child->item->full_score = validator_is_program(weigher->manifest->validator) ? mpq_get_d(part) : UNSTATED;
        } else if (!modern_points(child, own, &stated, error) ||
                   !weigh_modern(weigher, child, stated ? own : part, error)) {
            return false;
        }
    }
    return true;
}

/* Early 2023-07 packages still use the legacy keys. */
static bool has_legacy_keys(const Node *node)
{
    static const char *const KEYS[] = {"accept_score", "grader_flags", "on_reject", "range", NULL};
    bool found = false;
    for (const char *const *key = KEYS; *key; key++)
        found |= json_member(node->file.root, *key) != NULL;
    for (guint i = 0; node->children && i < node->children->len; i++)
        found = found || has_legacy_keys(node->children->pdata[i]);
    return found;
}

bool icpc_weigh(const Icpc *icpc, const Node *root, GError **error)
{
    const Node *last = root->children->pdata[root->children->len - 1];
    bool legacy = icpc->legacy || has_legacy_keys(root);
    Weigher weigher = {icpc, icpc->package->manifest, .top = legacy && !has_flag(root, "ignore_sample") ? root : last};
    weigher.manifest->verdict_rule = VERDICT_RULE_OMEGAUP;
    weigher.manifest->stop = STOP_GROUP;
    if (legacy)
        return weigh_legacy(&weigher, weigher.top, error) && choose_stop(&weigher, error);
    g_auto(Fraction) points;
    mpq_init(points);
    mpq_set_ui(points, 100, 1);
    bool stated;
    return modern_points(last, points, &stated, error) && weigh_modern(&weigher, last, points, error);
}
