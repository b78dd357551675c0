/* Walking an ICPC package's data/: its cases, their validator's arguments, and a pass-fail problem's two groups. */
#include "grader/base/error.h"
#include "grader/problem/formats/exercise.h"
#include "grader/problem/formats/icpc_score.h"

#define MAX_DEPTH 8
#define MAX_FLAGS 1024

typedef struct {
    const Icpc *icpc;
    GHashTable *names;     /* of the cases so far */
    GPtrArray *unanswered; /* the inputs that have no .ans */
    gint64 folders;
} DataWalk;

/* Every case gets a copy of its arguments. */
static bool check_flags_size(const Manifest *manifest, const Case *item, GError **error)
{
    g_autofree char *all = g_strjoinv(" ", item->flags ?: manifest->flags);
    if (strlen(all) <= MAX_FLAGS)
        return true;
    return fail(error, ERROR_TOO_BIG, "the validator's flags for %s are longer than %d bytes. Shorten them.",
                item->input, MAX_FLAGS);
}

/* The submission's `args`, and the folder NAME.files. */
static bool read_setup(Package *package, const DataNode *node, const char *folder, const char *stem, GError **error)
{
    CaseSetup *setup = &node->item->setup;
    const YamlFile *from = NULL;
    g_auto(GStrv) arguments = yaml_words(data_node_setting(node, "args", &from));
    g_autofree char *all = g_strjoinv(" ", arguments);
    if (strlen(all) > MAX_FLAGS)
        return fail(error, ERROR_TOO_BIG, "%s: args is longer than %d bytes. Shorten it.", from->name, MAX_FLAGS);
    if (*arguments)
        setup->arguments = g_steal_pointer(&arguments);

    g_autofree char *files = g_strconcat(folder, "/", stem, ".files", NULL);
    if (!package_is_folder(package, files))
        return true;
    g_autofree char *target = g_strconcat("cases/", node->name, ".files", NULL);
    setup->files = exercise_take_folder(package, files, target, error);
    return setup->files != NULL;
}

static bool add_case(DataWalk *walk, DataNode *parent, const char *folder, const Pair *pair, GError **error)
{
    Package *package = walk->icpc->package;
    if (!pair->output && package->manifest->validator == VALIDATOR_ICPC)
        return fail(error, ERROR_INVALID, "%s has no expected output. Add %s.ans beside it.", pair->input, pair->stem);
    if (!pair->output && package->manifest->validator == VALIDATOR_ICPC_CUSTOM)
        g_ptr_array_add(walk->unanswered, g_strdup(pair->input));
    DataNode *node = data_node_new(parent, pair->stem, false);
    g_ptr_array_add(parent->children, node);

    g_autofree char *own = g_strconcat(folder, "/", pair->stem, ".yaml", NULL);
    g_autofree char *path = package_path(package, own);
    if (!data_node_load(node, walk->icpc, g_file_test(path, G_FILE_TEST_EXISTS) ? own : NULL, error))
        return false;
    node->item = package_add_case(package, NULL, node->name, pair, error);
    if (!node->item)
        return false;
    node->item->flags = data_node_flags(node, walk->icpc);
    node->item->input_arguments = json_incref(data_node_setting(node, "input_validator_args", NULL)
                                                  ?: data_node_setting(node, "input_validator_flags", NULL));
    if (!check_flags_size(package->manifest, node->item, error) ||
        !read_setup(package, node, folder, pair->stem, error))
        return false;
    if (!g_hash_table_add(walk->names, node->item->name))
        return fail(error, ERROR_INVALID, "%s and another case would both be called %s. Rename one of them.",
                    pair->input, node->name);
    return true;
}

static bool fill_folder(DataWalk *walk, DataNode *node, const char *folder, int depth, GError **error);

static bool add_folder(DataWalk *walk, DataNode *parent, const char *folder, int depth, GError **error)
{
    if (g_str_has_suffix(folder, ".files") && package_is_used(walk->icpc->package, folder))
        return true;
    if (g_str_has_suffix(folder, ".files"))
        return fail(error, ERROR_INVALID, "%s belongs to no case. Add a .in file of that name, which may be empty.",
                    folder);
    if (depth > MAX_DEPTH || ++walk->folders > walk->icpc->package->settings->max_cases)
        return fail(error, ERROR_TOO_BIG, "%s is nested too deep, or one folder too many. Is it a link in a loop?",
                    folder);
    g_autofree char *base = depth == 1 ? g_ascii_strdown(base_name(folder), -1) : g_strdup(base_name(folder));
    g_autoptr(DataNode) node = data_node_new(parent, base, true);
    if (!fill_folder(walk, node, folder, depth, error))
        return false;
    if (node->children->len > 0)
        g_ptr_array_add(parent->children, g_steal_pointer(&node));
    else if (node->file.name && depth > 1)
        package_warn(walk->icpc->package, "%s has no cases, so it gives no points. Add some, or remove it.", folder);
    return true;
}

static bool open_folder(const DataWalk *walk, DataNode *node, const char *folder, GError **error)
{
    const Package *package = walk->icpc->package;
    g_autofree char *name =
        package_find(package, folder, "testdata.yaml") ?: package_find(package, folder, "test_group.yaml");
    return data_node_load(node, walk->icpc, name, error);
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp((*(DataNode *const *)a)->name, (*(DataNode *const *)b)->name);
}

static bool fill_folder(DataWalk *walk, DataNode *node, const char *folder, int depth, GError **error)
{
    const Package *package = walk->icpc->package;
    if (!open_folder(walk, node, folder, error))
        return false;
    g_auto(GStrv) names = package_list(package, folder, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) pairs = package_pairs(package, names, error);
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
static bool fill_root(DataWalk *walk, DataNode *root, GError **error)
{
    const Package *package = walk->icpc->package;
    g_autofree char *data = package_find(package, "", "data");
    g_autofree char *sample = package_find(package, data, "sample"), *secret = package_find(package, data, "secret");
    if (!open_folder(walk, root, data, error))
        return false;
    /* The samples' answers are public, and nobody hands them in. */
    if (walk->icpc->takes_answers)
        package_use(package, sample);
    else if (sample && !add_folder(walk, root, sample, 1, error))
        return false;
    if (secret && !add_folder(walk, root, secret, 1, error))
        return false;
    if (root->children->len == 0)
        return package_refuse_no_cases(package, error);

    const DataNode *last = root->children->pdata[root->children->len - 1];
    if (!g_str_equal(last->name, "secret"))
        package_warn(package, "data/secret has no cases, so only the samples are judged. Add some there.");
    if (walk->unanswered->len > 0) {
        g_autofree char *list = package_name_some(walk->unanswered);
        package_warn(package, "there is no .ans for %s, so the validator gets an empty answer. Add one.", list);
    }
    return true;
}

/* The first failure ends the run and only the last group has weight, so the score is 0 or 1. */
static void weigh_pass_fail(const Package *package, const DataNode *root)
{
    static const char WHY[] = "the problem is pass-fail. Remove it, or put \"type: scoring\" in problem.yaml.";
    data_node_warn_of_keys(root, package, ICPC_LEGACY_SCORE_KEYS, WHY);
    data_node_warn_of_keys(root, package, ICPC_MODERN_SCORE_KEYS, WHY);

    Manifest *manifest = package->manifest;
    Group *last = NULL;
    for (guint i = 0; i < root->children->len; i++) {
        const DataNode *node = root->children->pdata[i];
        last = manifest_add_group(manifest, node->name);
        data_node_join(node, last);
    }
    for (guint i = 0; i < manifest->cases->len; i++) {
        Case *item = manifest->cases->pdata[i];
        mpq_set_ui(item->weight, item->group == last, 1);
    }
    manifest->verdict_rule = VERDICT_RULE_WORST;
    manifest->stop = STOP_RUN;
}

/* Early 2023-07 packages still use the legacy keys. */
static bool has_legacy_keys(const DataNode *node)
{
    static const char *const KEYS[] = {"accept_score", "reject_score", "grader_flags", "on_reject", "range", NULL};
    bool found = yaml_has_word(json_member(node->file.root, "grading"), "custom");
    for (const char *const *key = KEYS; *key; key++)
        found |= json_member(node->file.root, *key) != NULL;
    for (guint i = 0; node->children && i < node->children->len; i++)
        found = found || has_legacy_keys(node->children->pdata[i]);
    return found;
}

static bool weigh_scoring(const Icpc *icpc, DataNode *root, bool *wants_grader, GError **error)
{
    icpc->package->manifest->verdict_rule = VERDICT_RULE_OMEGAUP;
    icpc->package->manifest->stop = STOP_GROUP;
    if (icpc->edition == ICPC_LEGACY || has_legacy_keys(root))
        return icpc_weigh_legacy(icpc, root, wants_grader, error);
    return icpc_weigh_modern(icpc, root, error) && icpc_link_required(icpc, root, error);
}

static void number_cases(const DataNode *node, GHashTable *positions)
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
static void order_cases(Manifest *manifest, const DataNode *root)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    number_cases(root, positions);
    g_ptr_array_sort_with_data(manifest->cases, compare_positions, positions);
    guint ignored = 0;
    while (!((Case *)manifest->cases->pdata[ignored])->group)
        ignored++;
    g_ptr_array_remove_range(manifest->cases, 0, ignored);
}

bool icpc_read_data(const Icpc *icpc, bool *wants_grader, GError **error)
{
    Manifest *manifest = icpc->package->manifest;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) unanswered = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(DataNode) root = data_node_new(NULL, "", true);
    if (!fill_root(&(DataWalk){icpc, names, unanswered}, root, error))
        return false;
    if (!icpc->scoring)
        weigh_pass_fail(icpc->package, root);
    else if (!weigh_scoring(icpc, root, wants_grader, error))
        return false;
    manifest->policy = POLICY_MIN;
    order_cases(manifest, root);
    return true;
}
