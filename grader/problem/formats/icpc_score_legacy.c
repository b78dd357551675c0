/* Points by the legacy format's keys: accept_score, range, grader_flags and on_reject. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/icpc_score.h"
#include "grader/score/outcome.h"

typedef struct {
    const Icpc *icpc;
    Manifest *manifest;
    const DataNode *breaks; /* the outermost folder at whose first failure other groups are skipped, or NULL */
    bool continues;         /* some folder goes on to add more points after a failure */
} LegacyWeigher;

static const char *file_name(const DataNode *node, const char *key)
{
    const YamlFile *from = NULL;
    return data_node_setting(node, key, &from) ? from->name : "data/secret";
}

static bool has_flag(const DataNode *node, const char *flag)
{
    return yaml_has_word(data_node_setting(node, "grader_flags", NULL), flag);
}

/* How the default grader adds up the node's parts: "sum", "avg", "min" or "max". The last that is named holds. */
static bool has_mode(const DataNode *node, const char *mode)
{
    static const char *const MODES[] = {"sum", "avg", "min", "max", NULL};
    g_auto(GStrv) flags = yaml_words(data_node_setting(node, "grader_flags", NULL));
    bool holds = g_str_equal(mode, "sum");
    for (GStrv flag = flags; *flag; flag++) {
        g_autofree char *lower = g_ascii_strdown(*flag, -1);
        if (g_strv_contains(MODES, lower))
            holds = g_str_equal(lower, mode);
    }
    return holds;
}

/* The upper end of the nearest `range`; infinite if there is none. */
static double range_end(const DataNode *node)
{
    g_auto(GStrv) range = yaml_words(data_node_setting(node, "range", NULL));
    if (g_strv_length(range) != 2)
        return INFINITY;
    char *end;
    double most = g_ascii_strtod(range[1], &end);
    return *end || most < 0 ? INFINITY : most;
}

static bool inherited_number(const DataNode *node, const char *key, double *number, GError **error)
{
    const YamlFile *from = NULL;
    return !data_node_setting(node, key, &from) || yaml_file_number(from, from->root, key, number, error);
}

/* What a case is worth: accept_score or, where the validator gives scores, an equal part of its folder's `range`.
 * The validator may then give one case more than its part, up to the whole range. */
static bool legacy_points(const LegacyWeigher *weigher, const DataNode *node, mpq_t points, GError **error)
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
    if (!data_node_setting(node, "accept_score", NULL)) {
        double most = range_end(node);
        if (!isfinite(most))
            return package_refuse(file_name(node, "range"), "scores with no upper bound in \"range\"", error);
        fraction_snap(points, most);
        node->item->max_score = mpq_get_d(points);
        if (has_mode(node, "sum"))
            icpc_divide(points, node->parent->children->len);
    }
    node->item->full_score = mpq_get_d(points);
    return true;
}

static bool weigh_legacy_minimum(LegacyWeigher *weigher, const DataNode *node, GError **error)
{
    g_autoptr(GPtrArray) cases = data_node_cases(node);
    g_auto(Fraction) points, least;
    mpq_inits(points, least, NULL);
    for (guint i = 0; i < cases->len; i++) {
        const DataNode *each = cases->pdata[i];
        for (const DataNode *above = each->parent; above != node; above = above->parent)
            if (!has_mode(above, "min"))
                return package_refuse(file_name(above, "grader_flags"), "a sum inside a \"min\" group", error);
        if (!legacy_points(weigher, each, points, error))
            return false;
        if (i == 0 || mpq_cmp(points, least) < 0)
            mpq_set(least, points);
    }

    /* The group scores the least of its cases' points, so all are measured against the same figure. */
    for (guint i = 0; i < cases->len; i++) {
        Case *item = ((DataNode *)cases->pdata[i])->item;
        if (item->full_score > mpq_get_d(least)) {
            item->max_score = item->full_score;
            item->full_score = mpq_get_d(least);
        }
    }
    icpc_group_minimum(weigher->manifest, node, least);
    return true;
}

static void take_average(const DataNode *node)
{
    g_autoptr(GPtrArray) cases = data_node_cases(node);
    for (guint i = 0; i < cases->len; i++)
        icpc_divide(((DataNode *)cases->pdata[i])->item->weight, node->children->len);
}

/* Parts that inherit one range are each worth all of it, but together they are worth it only once. */
static void fit_into_range(const LegacyWeigher *weigher, const DataNode *node)
{
    if (!isfinite(range_end(node)))
        return;
    g_autoptr(GPtrArray) cases = data_node_cases(node);
    g_auto(Fraction) total, factor;
    mpq_inits(total, factor, NULL);
    bool all_by_range = true;
    for (guint i = 0; i < cases->len; i++) {
        const Case *item = ((DataNode *)cases->pdata[i])->item;
        mpq_add(total, total, item->weight);
        if (item->max_score == UNSTATED && mpq_sgn(item->weight) > 0)
            all_by_range = false;
    }
    fraction_snap(factor, range_end(node));
    if (mpq_get_d(total) <= mpq_get_d(factor) * (1 + SCORE_ROUNDING))
        return;
    if (!all_by_range) {
        package_warn(
            weigher->icpc->package,
            "%s: range ends at %g, but the cases of %s are worth %g, and all of that counts. Correct the range, "
            "or an accept_score.",
            file_name(node, "range"), range_end(node), *node->name ? node->name : "data", mpq_get_d(total));
        return;
    }
    mpq_div(factor, factor, total);
    for (guint i = 0; i < cases->len; i++) {
        Case *item = ((DataNode *)cases->pdata[i])->item;
        mpq_mul(item->weight, item->weight, factor);
        item->full_score *= mpq_get_d(factor);
    }
}

static void note_on_reject(LegacyWeigher *weigher, const DataNode *node, bool keep_going)
{
    bool nested = false;
    for (guint i = 0; i < node->children->len; i++)
        nested |= !((DataNode *)node->children->pdata[i])->item;
    if (node->children->len > 1 && keep_going)
        weigher->continues = true;
    else if (node->children->len > 1 && nested && (!weigher->breaks || !weigher->breaks->parent))
        weigher->breaks = node;
}

static bool weigh_legacy(LegacyWeigher *weigher, const DataNode *node, GError **error)
{
    if (has_mode(node, "max") || has_flag(node, "always_accept"))
        return package_refuse(file_name(node, "grader_flags"), "the grader flags max and always_accept", error);
    if (has_mode(node, "min") && node->parent)
        return weigh_legacy_minimum(weigher, node, error);
    if (has_mode(node, "min") && node->children->len > 1)
        return package_refuse(file_name(node, "grader_flags"), "\"min\" over samples without ignore_sample", error);
    bool keep_going = yaml_has_word(data_node_setting(node, "on_reject", NULL), "continue");
    note_on_reject(weigher, node, keep_going);
    for (guint i = 0; i < node->children->len; i++) {
        const DataNode *child = node->children->pdata[i];
        if (child->item) {
            icpc_group_sum(weigher->manifest, node, i, keep_going);
            if (!legacy_points(weigher, child, child->item->weight, error))
                return false;
        } else if (!weigh_legacy(weigher, child, error)) {
            return false;
        }
    }
    if (has_mode(node, "avg"))
        take_average(node);
    fit_into_range(weigher, node);
    return true;
}

/* A failed sample is let off stopping the rest, since `break` is merely the root's default. */
static bool choose_stop(LegacyWeigher *weigher, GError **error)
{
    if (weigher->breaks && !weigher->continues)
        weigher->manifest->stop = STOP_RUN;
    else if (weigher->breaks && weigher->breaks->parent)
        return package_refuse(file_name(weigher->breaks, "on_reject"),
                              "\"on_reject: break\" over groups together with \"on_reject: continue\"", error);
    return true;
}

bool icpc_weigh_legacy(const Icpc *icpc, const DataNode *root, GError **error)
{
    data_node_warn_of_keys(root, icpc->package, ICPC_MODERN_SCORE_KEYS,
                           "the package is scored by the legacy format's keys. Use accept_score and grader_flags, or "
                           "only the keys of problem_format_version 2025-09.");
    LegacyWeigher weigher = {icpc, icpc->package->manifest};
    const DataNode *secret = root->children->pdata[root->children->len - 1];
    if (!weigh_legacy(&weigher, has_flag(root, "ignore_sample") ? secret : root, error))
        return false;
    return choose_stop(&weigher, error);
}
