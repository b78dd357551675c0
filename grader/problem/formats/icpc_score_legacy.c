/* Points by the legacy format's keys: accept_score, range, grading, grader_flags and on_reject. */
#include <math.h>

#include "grader/base/error.h"
#include "grader/problem/formats/icpc_score.h"
#include "grader/score/outcome.h"

typedef struct {
    const Icpc *icpc;
    Manifest *manifest;
    const DataNode *breaks; /* the outermost folder at whose first failure other groups are skipped, or NULL */
    bool continues;         /* some folder goes on to add more points after a failure */
    bool wants_grader;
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

static bool is_custom(const DataNode *folder)
{
    return yaml_has_word(data_node_setting(folder, "grading", NULL), "custom");
}

static bool breaks(const DataNode *folder)
{
    return !yaml_has_word(data_node_setting(folder, "on_reject", NULL), "continue");
}

static bool is_graded(const DataNode *folder)
{
    return is_custom(folder) || has_mode(folder, "max");
}

/* A custom grader's most is known only from a range, and one that it inherits is the folder's above it. */
static bool is_custom_without_range(const DataNode *folder)
{
    return is_custom(folder) && !json_member(folder->file.root, "range");
}

static bool any_folder_below(const DataNode *node, bool (*holds)(const DataNode *folder))
{
    for (guint i = 0; i < node->children->len; i++) {
        const DataNode *child = node->children->pdata[i];
        if (child->children && (holds(child) || any_folder_below(child, holds)))
            return true;
    }
    return false;
}

/* Whether a case below it may fail and yet the folder be accepted. */
static bool forgives(const DataNode *node)
{
    if (node->item)
        return false;
    bool any = has_flag(node, "always_accept");
    for (guint i = 0; i < node->children->len && !has_mode(node, "min"); i++)
        any = any || forgives(node->children->pdata[i]);
    return any;
}

/* Whether flat groups cannot say how the folder scores. */
static bool needs_tree(const LegacyWeigher *weigher, const DataNode *node)
{
    if (is_graded(node) || any_folder_below(node, is_custom_without_range))
        return true;
    bool stops_parts = breaks(node) && node->children->len > 1;
    if (any_folder_below(node, is_graded))
        return stops_parts || has_mode(node, "min") || weigher->icpc->validator_scores;
    /* A part that forgives matters only to a `break` that would skip the parts after it. */
    for (guint i = 0; stops_parts && !has_mode(node, "min") && i + 1 < node->children->len; i++)
        if (forgives(node->children->pdata[i]))
            return true;
    return false;
}

/* Adds one part's most to that of the parts before it. */
static void add_most(const DataNode *folder, guint index, const mpq_t part, mpq_t most)
{
    if (!has_mode(folder, "min") && !has_mode(folder, "max"))
        mpq_add(most, most, part);
    else if (index == 0 || (mpq_cmp(part, most) > 0) == has_mode(folder, "max"))
        mpq_set(most, part);
}

static bool bound_most(const LegacyWeigher *weigher, const DataNode *folder, mpq_t most, GError **error)
{
    double end = range_end(folder);
    if (is_custom(folder) && !isfinite(end))
        return package_refuse(file_name(folder, "grading"), "a custom grader with no upper bound in \"range\"", error);
    if (has_mode(folder, "avg"))
        icpc_divide(most, folder->children->len);
    if (is_custom(folder) || (weigher->icpc->validator_scores && mpq_get_d(most) > end))
        fraction_snap(most, end);
    return true;
}

/* The node as runner/judge/graders.h describes it. `most`, which starts at 0, gets its highest score. */
static json_t *describe(LegacyWeigher *weigher, const DataNode *node, mpq_t most, GError **error)
{
    if (node->item)
        return legacy_points(weigher, node, most, error) ? json_pack("{so}", "Points", fraction_exact_json(most))
                                                         : NULL;
    g_autoptr(json_t) parts = json_array();
    for (guint i = 0; i < node->children->len; i++) {
        g_auto(Fraction) own;
        mpq_init(own);
        json_t *part = describe(weigher, node->children->pdata[i], own, error);
        if (!part)
            return NULL;
        json_array_append_new(parts, part);
        add_most(node, i, own, most);
    }
    if (!bound_most(weigher, node, most, error))
        return NULL;
    weigher->wants_grader |= is_custom(node);
    json_t *flags = json_array();
    g_auto(GStrv) words = yaml_words(data_node_setting(node, "grader_flags", NULL));
    for (GStrv word = words; *word; word++)
        json_array_append_new(flags, json_text(*word, -1));
    return json_pack("{sb so sb sO}", "Custom", is_custom(node), "Flags", flags, "Break", breaks(node), "Parts", parts);
}

static bool weigh_as_tree(LegacyWeigher *weigher, const DataNode *node, GError **error)
{
    g_auto(Fraction) most;
    mpq_init(most);
    json_t *tree = describe(weigher, node, most, error);
    if (!tree)
        return false;
    json_object_set_new(tree, "Points", fraction_exact_json(most));
    icpc_group_minimum(weigher->manifest, node, most);
    Group *group = weigher->manifest->groups->pdata[weigher->manifest->groups->len - 1];
    group->grading = tree;
    group->keep_going = true;
    return true;
}

static bool weigh_legacy(LegacyWeigher *weigher, const DataNode *node, GError **error)
{
    if (needs_tree(weigher, node))
        return weigh_as_tree(weigher, node, error);
    if (has_mode(node, "min") && node->parent)
        return weigh_legacy_minimum(weigher, node, error);
    if (has_mode(node, "min") && node->children->len > 1)
        return package_refuse(file_name(node, "grader_flags"), "\"min\" over samples without ignore_sample", error);
    bool keep_going = !breaks(node);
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

static bool refuse_required(const DataNode *node, GError **error)
{
    if (data_node_required(node))
        return package_refuse(node->file.name, "require_pass together with the legacy format's keys", error);
    for (guint i = 0; node->children && i < node->children->len; i++)
        if (!refuse_required(node->children->pdata[i], error))
            return false;
    return true;
}

bool icpc_weigh_legacy(const Icpc *icpc, const DataNode *root, bool *wants_grader, GError **error)
{
    if (!refuse_required(root, error))
        return false;
    data_node_warn_of_keys(root, icpc->package, ICPC_MODERN_SCORE_KEYS,
                           "the package is scored by the legacy format's keys. Use accept_score and grader_flags, or "
                           "only the keys of problem_format_version 2025-09.");
    LegacyWeigher weigher = {icpc, icpc->package->manifest};
    const DataNode *secret = root->children->pdata[root->children->len - 1];
    bool ignores_sample = has_flag(root, "ignore_sample") && !is_custom(root);
    if (!weigh_legacy(&weigher, ignores_sample ? secret : root, error))
        return false;
    *wants_grader = weigher.wants_grader;
    return choose_stop(&weigher, error);
}
