/* The order and the weights of an exercise's cases, once all of them are known. */
#include <fnmatch.h>

#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"

/* From the loosest to the closest. */
typedef enum {
    FIT_NONE,
    FIT_PATTERN,
    FIT_NAME,
    FIT_WHOLE_NAME,
} Fit;

/* A key may leave out the start of a name up to any dot, or its end from any dot on. So "big", "hidden.big" and
 * "hidden" all fit hidden.big. */
static Fit fit(const char *key, const char *name)
{
    Fit best = FIT_NONE;
    g_autofree char *with_rest = g_strconcat(key, ".*", NULL);
    for (const char *tail = name; tail;) {
        if (g_str_equal(key, tail))
            return tail == name ? FIT_WHOLE_NAME : FIT_NAME;
        if (fnmatch(key, tail, 0) == 0 || fnmatch(with_rest, tail, 0) == 0)
            best = FIT_PATTERN;
        const char *dot = strchr(tail, '.');
        tail = dot ? dot + 1 : NULL;
    }
    return best;
}

typedef struct {
    const char *written;
    char *key; /* with dots, as in a case's name */
    const json_t *weight;
    bool fits, wins; /* for some case */
} WeightRule;

static void rule_clear(void *data)
{
    g_free(((WeightRule *)data)->key);
}

static GArray *make_rules(const json_t *weights)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(WeightRule));
    g_array_set_clear_func(rules, rule_clear);
    for (size_t i = 0; i < json_array_size(weights); i++) {
        const json_t *pair = json_array_get(weights, i);
        const char *written = json_string_value(json_array_get(pair, 0));
        GString *key = g_string_new(written);
        if (g_str_has_suffix(written, "/"))
            g_string_truncate(key, key->len - 1);
        g_string_replace(key, "/", ".", 0);
        WeightRule rule = {written, g_string_free(key, FALSE), json_array_get(pair, 1)};
        g_array_append_val(rules, rule);
    }
    return rules;
}

/* The closest fit wins, and of equal ones the last. */
static void weigh(Case *item, GArray *rules)
{
    WeightRule *winner = NULL;
    Fit closest = FIT_PATTERN;
    for (guint i = 0; i < rules->len; i++) {
        WeightRule *rule = &g_array_index(rules, WeightRule, i);
        Fit found = fit(rule->key, item->name);
        rule->fits |= found != FIT_NONE;
        if (found >= closest) {
            closest = found;
            winner = rule;
        }
    }
    if (!winner)
        return;
    winner->wins = true;
    fraction_from_json(item->weight, winner->weight);
}

static bool refuse_idle_rule(const Manifest *manifest, const WeightRule *rule, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < manifest->cases->len; i++)
        g_ptr_array_add(names, ((Case *)manifest->cases->pdata[i])->name);
    g_autofree char *list = package_name_some(names);
    return fail(error, ERROR_INVALID,
                "exercise.yaml: weights has \"%.80s\", which matches no case. Correct or remove it. The cases are %s.",
                rule->written, list);
}

static bool apply_weights(const Package *package, GError **error)
{
    const Manifest *manifest = package->manifest;
    g_autoptr(GArray) rules = make_rules(manifest->exercise->weights);
    bool any_counts = false;
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        weigh(item, rules);
        any_counts |= mpq_sgn(item->weight) > 0;
    }
    for (guint i = 0; i < rules->len; i++) {
        const WeightRule *rule = &g_array_index(rules, WeightRule, i);
        if (!rule->fits)
            return refuse_idle_rule(manifest, rule, error);
        if (!rule->wins)
            package_warn(package,
                         "exercise.yaml: the weight of \"%.80s\" has no effect, as other lines override it. Move it "
                         "below them, or remove it.",
                         rule->written);
    }
    if (!any_counts)
        return fail(error, ERROR_INVALID, "exercise.yaml: every case has the weight 0. Give some case more.");
    return manifest_check_weights(manifest, error);
}

static bool check_distinct(const Manifest *manifest, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < manifest->cases->len; i++) {
        const Case *item = manifest->cases->pdata[i];
        if (!g_hash_table_add(seen, item->name))
            return fail(error, ERROR_INVALID, "two cases are named %s. Rename one of them.", item->name);
    }
    return true;
}

static int visible_first(const void *a, const void *b)
{
    const Case *left = *(Case *const *)a;
    const Case *right = *(Case *const *)b;
    return (int)exercise_visibility(left->name) - (int)exercise_visibility(right->name);
}

bool exercise_finish(Package *package, GError **error)
{
    Manifest *manifest = package->manifest;
    if (manifest->cases->len == 0)
        return package_refuse_no_cases(package, error);
    g_ptr_array_sort(manifest->cases, visible_first); /* the sort is stable */
    return check_distinct(manifest, error) && apply_weights(package, error);
}
