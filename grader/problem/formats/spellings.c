/* The table of the other usual names for a case's two files. */
#include "grader/problem/formats/spellings.h"

#include "grader/base/error.h"

/* Regular expressions for a base name. Their one group is the case's number. */
static const struct {
    const char *input, *output;
} SPELLINGS[] = {
    {"^in(?:put)?[._-]?([0-9]+)(?:\\.txt)?\\z", "^(?:out|output|ans|answer)[._-]?([0-9]+)(?:\\.txt)?\\z"},
    {"^I\\.([0-9]+)\\z", "^O\\.([0-9]+)\\z"},
    {"^([0-9]+)\\z", "^([0-9]+)\\.a\\z"},
};

static char *number_in(const GRegex *regex, const char *name)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, base_name(name), 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void add_files(const Package *package, const char *folder, GPtrArray *files)
{
    g_auto(GStrv) names = package_list(package, folder, NULL);
    for (GStrv name = names; name && *name; name++)
        if (!package_is_folder(package, *name))
            g_ptr_array_add(files, g_strdup(*name));
}

/* Fills in a Pair for each number among the files, and gives how many are whole. *twin becomes a file whose place was
 * taken already. */
static guint pair_up(const GPtrArray *files, size_t spelling, GPtrArray *pairs, const char **twin)
{
    g_autoptr(GRegex) input = g_regex_new(SPELLINGS[spelling].input, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) output = g_regex_new(SPELLINGS[spelling].output, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) by_number = g_hash_table_new(g_str_hash, g_str_equal);
    guint whole = 0;
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        g_autofree char *of_input = number_in(input, name), *of_output = number_in(output, name);
        if (!of_input && !of_output)
            continue;
        Pair *pair = g_hash_table_lookup(by_number, of_input ?: of_output);
        if (!pair) {
            pair = g_new0(Pair, 1);
            pair->stem = g_strdup(of_input ?: of_output);
            g_ptr_array_add(pairs, pair);
            g_hash_table_insert(by_number, pair->stem, pair);
        }
        char **place = of_input ? &pair->input : &pair->output;
        if (*place) {
            *twin = name;
            continue;
        }
        *place = g_strdup(name);
        whole += pair->input && pair->output;
    }
    return whole;
}

static bool check_pairs(const GPtrArray *pairs, const char *twin, GError **error)
{
    if (twin)
        return fail(error, ERROR_INVALID, "%s has the number of another file. Remove or rename one of them.", twin);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (!pair->input)
            return fail(error, ERROR_INVALID, "%s has no input. Add one with the same number, or remove it.",
                        pair->output);
    }
    return true;
}

GPtrArray *spellings_pairs(const Package *package, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *inputs = package_find(package, folder, "input"),
                    *outputs = package_find(package, folder, "output");
    add_files(package, folder, files);
    add_files(package, inputs, files);
    add_files(package, outputs, files);
    for (size_t i = 0; i < G_N_ELEMENTS(SPELLINGS); i++) {
        g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(pair_free);
        const char *twin = NULL;
        if (pair_up(files, i, pairs, &twin) > 0)
            return check_pairs(pairs, twin, error) ? g_steal_pointer(&pairs) : NULL;
    }
    return g_ptr_array_new();
}
