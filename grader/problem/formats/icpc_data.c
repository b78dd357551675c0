/* Walking an ICPC package's data/: its cases, their validator's arguments, and a pass-fail problem's two groups. */
#include "grader/base/error.h"
#include "grader/problem/formats/icpc_tree.h"

#define MAX_DEPTH 8
#define MAX_FLAGS 1024

typedef struct {
    const Icpc *icpc;
    GHashTable *names; /* of the cases so far */
    gint64 folders;
} Walk;

static void node_free(Node *node)
{
    g_free(node->name);
    yaml_file_clear(&node->file);
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_free(node);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_free)

static Node *node_new(const Node *parent, const char *base)
{
    Node *node = g_new0(Node, 1);
    node->parent = parent;
    node->name = parent && *parent->name ? g_strconcat(parent->name, ".", base, NULL) : g_strdup(base);
    return node;
}

json_t *node_setting(const Node *node, const char *key, const YamlFile **from)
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

void node_join(const Node *node, Group *group)
{
    if (node->item)
        node->item->group = group;
    for (guint i = 0; node->children && i < node->children->len; i++)
        node_join(node->children->pdata[i], group);
}

static bool load_settings(Node *node, const Package *package, const char *name, GError **error)
{
    static const char *const KEYS[] = {"on_reject",
                                       "grading",
                                       "grader_flags",
                                       "accept_score",
                                       "reject_score",
                                       "range",
                                       "max_score",
                                       "score_aggregation",
                                       "input_validator_flags",
                                       "input_validator_args",
                                       "output_validator_flags",
                                       "output_validator_args",
                                       "input_visualizer_args",
                                       "output_visualizer_args",
                                       NULL};
    if (!package_read_yaml(package, name, &node->file, error) ||
        !yaml_file_check_keys(&node->file, node->file.root, KEYS, error))
        return false;
    if (yaml_has_word(json_member(node->file.root, "grading"), "custom"))
        return package_refuse(name, "custom graders", error);
    return !json_member(node->file.root, "args") || package_refuse(name, "arguments for submissions", error);
}

/* problem.yaml's arguments, then the nearest of the data's; NULL if the data has none. */
static GStrv case_flags(const Manifest *manifest, const Node *node)
{
    json_t *own =
        node_setting(node, "output_validator_args", NULL) ?: node_setting(node, "output_validator_flags", NULL);
    if (!own)
        return NULL;
    g_auto(GStrv) words = yaml_words(own);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)manifest->flags);
    g_strv_builder_addv(all, (const char **)words);
    return g_strv_builder_end(all);
}

/* Every case gets a copy of its arguments. */
static bool check_flags_size(const Manifest *manifest, const Case *item, GError **error)
{
    g_autofree char *all = g_strjoinv(" ", item->flags ?: manifest->flags);
    return strlen(all) <= MAX_FLAGS ||
           fail(error, ERROR_TOO_BIG, "the validator's flags for %s are longer than %d bytes. Shorten them.",
                item->input, MAX_FLAGS);
}

static bool add_case(Walk *walk, Node *parent, const char *folder, const Pair *pair, GError **error)
{
    Package *package = walk->icpc->package;
    if (!pair->output && package->manifest->validator == VALIDATOR_ICPC)
        return fail(error, ERROR_INVALID, "%s has no expected output. Add %s.ans beside it.", pair->input, pair->stem);
    Node *node = node_new(parent, pair->stem);
    g_ptr_array_add(parent->children, node);
    g_autofree char *own = g_strconcat(folder, "/", pair->stem, ".yaml", NULL), *path = package_path(package, own);
    if (!load_settings(node, package, g_file_test(path, G_FILE_TEST_EXISTS) ? own : NULL, error) ||
        !(node->item = package_add_case(package, NULL, node->name, pair, error)))
        return false;
    node->item->flags = case_flags(package->manifest, node);
    if (!check_flags_size(package->manifest, node->item, error))
        return false;
    return g_hash_table_add(walk->names, node->item->name) ||
           fail(error, ERROR_INVALID, "%s and another case would both be called %s. Rename one of them.", pair->input,
                node->name);
}

static bool fill_folder(Walk *walk, Node *node, const char *folder, int depth, GError **error);

static bool add_folder(Walk *walk, Node *parent, const char *folder, int depth, GError **error)
{
    if (g_str_has_suffix(folder, ".files"))
        return package_refuse(folder, "files for submissions", error);
    if (depth > MAX_DEPTH || ++walk->folders > walk->icpc->package->settings->max_cases)
        return fail(error, ERROR_TOO_BIG, "%s is nested too deep, or one folder too many. Is it a link in a loop?",
                    folder);
    g_autofree char *base = depth == 1 ? g_ascii_strdown(base_name(folder), -1) : g_strdup(base_name(folder));
    g_autoptr(Node) node = node_new(parent, base);
    if (!fill_folder(walk, node, folder, depth, error))
        return false;
    if (node->children->len > 0)
        g_ptr_array_add(parent->children, g_steal_pointer(&node));
    return true;
}

static bool open_folder(const Walk *walk, Node *node, const char *folder, GError **error)
{
    const Package *package = walk->icpc->package;
    g_autofree char *name =
        package_find(package, folder, "testdata.yaml") ?: package_find(package, folder, "test_group.yaml");
    node->children = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    return load_settings(node, package, name, error);
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp((*(Node *const *)a)->name, (*(Node *const *)b)->name);
}

static bool fill_folder(Walk *walk, Node *node, const char *folder, int depth, GError **error)
{
    const Package *package = walk->icpc->package;
    g_auto(GStrv) names = open_folder(walk, node, folder, error) ? package_list(package, folder, error) : NULL;
    g_autoptr(GPtrArray) pairs = names ? package_pairs(package, names, error) : NULL;
    if (!pairs)
        return false;
    for (guint i = 0; i < pairs->len; i++)
        if (!add_case(walk, node, folder, pairs->pdata[i], error))
            return false;
    for (GStrv name = names; *name; name++)
        if (package_is_folder(package, *name) && !add_folder(walk, node, *name, depth + 1, error))
            return false;
    g_ptr_array_sort(node->children, compare_nodes);
    return true;
}

/* Of data/, only sample/ and secret/ are judged. */
static bool fill_root(Walk *walk, Node *root, GError **error)
{
    const Package *package = walk->icpc->package;
    g_autofree char *data = package_find(package, "", "data");
    g_autofree char *sample = package_find(package, data, "sample"), *secret = package_find(package, data, "secret");
    if (!open_folder(walk, root, data, error) || (sample && !add_folder(walk, root, sample, 1, error)) ||
        (secret && !add_folder(walk, root, secret, 1, error)))
        return false;
    return root->children->len > 0 ||
           fail(error, ERROR_INVALID, "there are no cases. Add data/secret/NAME.in and data/secret/NAME.ans.");
}

/* The first failure ends the run and only the last group has weight, so the score is 0 or 1. */
static void weigh_pass_fail(Manifest *manifest, const Node *root)
{
    Group *last = NULL;
    for (guint i = 0; i < root->children->len; i++) {
        const Node *node = root->children->pdata[i];
        node_join(node, last = manifest_add_group(manifest, node->name));
    }
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        mpq_set_ui(item->weight, item->group == last, 1);
    }
    manifest->verdict_rule = VERDICT_RULE_WORST;
    manifest->stop = STOP_RUN;
}

static void number_cases(const Node *node, GHashTable *positions)
{
    if (node->item)
        g_hash_table_insert(positions, node->item, GUINT_TO_POINTER(g_hash_table_size(positions)));
    for (guint i = 0; node->children && i < node->children->len; i++)
        number_cases(node->children->pdata[i], positions);
}

static int compare_positions(const void *a, const void *b, void *positions)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(positions, *(Case *const *)a)) -
           GPOINTER_TO_INT(g_hash_table_lookup(positions, *(Case *const *)b));
}

/* Puts the manifest's cases in the tree's order, without those that do not count. */
static void order_cases(Manifest *manifest, const Node *root)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    number_cases(root, positions);
    g_ptr_array_sort_with_data(manifest->cases, compare_positions, positions);
    guint ignored = 0;
    while (!((Case *)manifest->cases->pdata[ignored])->group)
        ignored++;
    g_ptr_array_remove_range(manifest->cases, 0, ignored);
}

bool icpc_read_data(const Icpc *icpc, GError **error)
{
    Manifest *manifest = icpc->package->manifest;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Node) root = node_new(NULL, "");
    if (!fill_root(&(Walk){icpc, names}, root, error) || (icpc->scoring && !icpc_weigh(icpc, root, error)))
        return false;
    if (!icpc->scoring)
        weigh_pass_fail(manifest, root);
    manifest->policy = POLICY_MIN;
    order_cases(manifest, root);
    return true;
}
