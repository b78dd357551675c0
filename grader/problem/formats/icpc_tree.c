/* The nodes of an ICPC package's data/, and what their YAML files may say. */
#include "grader/problem/formats/icpc_tree.h"

#include "grader/base/error.h"
#include "grader/problem/constants.h"

const char *const ICPC_LEGACY_SCORE_KEYS[] = {"accept_score", "reject_score", "grader_flags", "range", NULL};
const char *const ICPC_MODERN_SCORE_KEYS[] = {"max_score",    "score_aggregation", "require_pass",
                                              "require-pass", "scoring",           NULL};

DataNode *data_node_new(const DataNode *parent, const char *base, bool is_folder)
{
    DataNode *node = g_new0(DataNode, 1);
    node->parent = parent;
    node->name = parent && *parent->name ? g_strconcat(parent->name, ".", base, NULL) : g_strdup(base);
    if (is_folder)
        node->children = g_ptr_array_new_with_free_func((GDestroyNotify)data_node_free);
    return node;
}

void data_node_free(DataNode *node)
{
    g_free(node->name);
    yaml_file_clear(&node->file);
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_free(node);
}

static bool read_file(YamlFile *file, const Package *package, const char *name, GError **error)
{
    GBytes *raw = package_read(package, name, MAX_YAML_FILE, error);
    if (!raw)
        return false;
    g_autoptr(GBytes) text = constants_replace(package->constants, raw, name, MAX_YAML_FILE, error);
    if (!text)
        return false;
    return package_parse_yaml(package, name, text, file, error);
}

static bool check_keys(const DataNode *node, const Icpc *icpc, GError **error)
{
    static const char *const OF_CASE[] = {
        "output_validator_flags", "output_validator_args", "accept_score", "reject_score", "range", NULL};
    static const char *const OF_FOLDER[] = {"output_validator_flags",
                                            "output_validator_args",
                                            "accept_score",
                                            "reject_score",
                                            "range",
                                            "on_reject",
                                            "grading",
                                            "grader_flags",
                                            "max_score",
                                            "score_aggregation",
                                            "require_pass",
                                            NULL};
    static const char *const OTHERS[] = {"args",
                                         "hint",
                                         "description",
                                         "full_feedback",
                                         "input_validator_flags",
                                         "input_validator_args",
                                         "input_visualizer_args",
                                         "output_visualizer_args",
                                         "static_validator_args",
                                         "static_validation_score",
                                         "scoring",
                                         "require-pass",
                                         NULL};
    static const char *const OF_SCORING[] = {"score", "aggregation", "require_pass", "require-pass", NULL};
    if (!icpc_check_keys(icpc, &node->file, NULL, node->children ? OF_FOLDER : OF_CASE, OTHERS, error))
        return false;
    return icpc_check_keys(icpc, &node->file, "scoring", OF_SCORING, NULL, error);
}

static bool check_choices(const DataNode *node, GError **error)
{
    static const struct {
        const char *key, *words[10];
    } CHOICES[] = {
        {"on_reject", {"break", "continue"}},
        {"grading", {"default", "custom"}},
        {"score_aggregation", {"sum", "min", "pass-fail"}},
        {"grader_flags",
         {"sum", "avg", "min", "max", "worst_error", "first_error", "always_accept", "ignore_sample",
          "accept_if_any_accepted"}},
    };
    /* A custom grader's flags are its own. */
    bool is_custom = yaml_has_word(data_node_setting(node, "grading", NULL), "custom");
    for (size_t i = 0; i < G_N_ELEMENTS(CHOICES); i++) {
        bool is_free = is_custom && g_str_equal(CHOICES[i].key, "grader_flags");
        if (!icpc_check_words(&node->file, node->file.root, CHOICES[i].key, is_free ? NULL : CHOICES[i].words, error))
            return false;
    }
    return true;
}

/* Whether a value says anything: `args: []` does not. */
static bool is_stated(const json_t *value)
{
    g_auto(GStrv) words = yaml_words(value);
    return *words || json_object_size(value) > 0;
}

json_t *data_node_required(const DataNode *node)
{
    const json_t *const places[] = {node->file.root, json_member(node->file.root, "scoring")};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        json_t *value = json_member(places[i], "require_pass") ?: json_member(places[i], "require-pass");
        if (is_stated(value))
            return value;
    }
    return NULL;
}

static bool refuse_unsupported(const YamlFile *file, const Icpc *icpc, GError **error)
{
    if (json_member(file->root, "static_validation_score"))
        return package_refuse(file->name, "static validators", error);
    if (!icpc->scoring && yaml_has_word(json_member(file->root, "grading"), "custom"))
        return fail(error, ERROR_INVALID,
                    "%s: only a scoring problem has a custom grader. Put \"type: scoring\" in problem.yaml.",
                    file->name);
    return true;
}

/* A validator that is one file goes by its name with or without the extension. */
static bool names_the_validator(const Icpc *icpc, const char *name)
{
    if (!icpc->validator_name)
        return g_str_equal(name, "default") || g_str_equal(name, "default_validator");
    g_autofree char *stem = g_strndup(icpc->validator_name, strcspn(icpc->validator_name, "."));
    return g_str_equal(name, icpc->validator_name) || g_str_equal(name, stem);
}

/* The arguments are words, or a mapping of the validator's `name` and its `flags`. */
static bool check_flags(const YamlFile *file, const Icpc *icpc, const char *key, GError **error)
{
    json_t *value = json_member(file->root, key);
    if (!json_is_object(value))
        return icpc_check_words(file, file->root, key, NULL, error);
    json_t *name = json_member(value, "name");
    size_t expected = (name != NULL) + (json_member(value, "flags") != NULL);
    if (json_object_size(value) != expected)
        return fail(error, ERROR_INVALID,
                    "%s: under \"%s:\", write only a \"name\" and \"flags\", each with its value.", file->name, key);
    const char *text = json_string_value(name) ?: "";
    if (name && !names_the_validator(icpc, text))
        return fail(error, ERROR_INVALID,
                    "%s: %s is for the validator \"%s\", but the package's is \"%s\". Correct the name.", file->name,
                    key, text, icpc->validator_name ?: "default");
    return icpc_check_words(file, value, "flags", NULL, error);
}

bool data_node_load(DataNode *node, const Icpc *icpc, const char *name, GError **error)
{
    const YamlFile *file = &node->file;
    if (!name)
        return true;
    if (!read_file(&node->file, icpc->package, name, error))
        return false;
    if (!check_keys(node, icpc, error) || !check_choices(node, error))
        return false;
    if (!icpc_check_words(file, file->root, "args", NULL, error))
        return false;
    if (!check_flags(file, icpc, "output_validator_args", error) ||
        !check_flags(file, icpc, "output_validator_flags", error))
        return false;
    if (json_member(file->root, "output_validator_args") && json_member(file->root, "output_validator_flags"))
        package_warn(icpc->package, "%s: output_validator_flags is not used beside output_validator_args. Remove one.",
                     name);
    return refuse_unsupported(file, icpc, error);
}

json_t *data_node_setting(const DataNode *node, const char *key, const YamlFile **from)
{
    for (; node; node = node->parent) {
        json_t *value = json_member(node->file.root, key);
        if (value && from)
            *from = &node->file;
        if (value)
            return value;
    }
    return NULL;
}

static json_t *nearest_flags(const DataNode *node)
{
    for (; node; node = node->parent) {
        json_t *root = node->file.root;
        json_t *value = json_member(root, "output_validator_args") ?: json_member(root, "output_validator_flags");
        if (value)
            return value;
    }
    return NULL;
}

GStrv data_node_flags(const DataNode *node, const Icpc *icpc)
{
    json_t *own = nearest_flags(node);
    if (!own)
        return NULL;
    /* The legacy format lets a string name the validator. Packages, and the format's own tools, put arguments there. */
    if (json_is_object(own))
        own = json_member(own, "flags");
    else if (icpc->edition == ICPC_LEGACY && json_is_string(own) && names_the_validator(icpc, json_string_value(own)))
        own = NULL;
    g_auto(GStrv) words = yaml_words(own);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)icpc->package->manifest->flags);
    g_strv_builder_addv(all, (const char **)words);
    return g_strv_builder_end(all);
}

static void collect(const DataNode *node, GPtrArray *cases)
{
    if (node->item)
        g_ptr_array_add(cases, (DataNode *)node);
    for (guint i = 0; node->children && i < node->children->len; i++)
        collect(node->children->pdata[i], cases);
}

GPtrArray *data_node_cases(const DataNode *node)
{
    GPtrArray *cases = g_ptr_array_new();
    collect(node, cases);
    return cases;
}

void data_node_join(const DataNode *node, Group *group)
{
    if (node->item)
        node->item->group = group;
    for (guint i = 0; node->children && i < node->children->len; i++)
        data_node_join(node->children->pdata[i], group);
}

void data_node_warn_of_keys(const DataNode *node, const Package *package, const char *const *keys, const char *why)
{
    for (const char *const *key = keys; *key; key++)
        if (is_stated(json_member(node->file.root, *key)))
            package_warn(package, "%s: %s has no effect, as %s", node->file.name, *key, why);
    for (guint i = 0; node->children && i < node->children->len; i++)
        data_node_warn_of_keys(node->children->pdata[i], package, keys, why);
}
