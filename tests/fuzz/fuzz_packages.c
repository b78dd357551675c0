/* Any bytes as the settings of a package: either they give a settings.json that a runner can read, or
 * there is a message. The first byte chooses the file. No program is run. */
#include <stdint.h>

#include "grader/problem/input_validator.h"
#include "grader/problem/solutions.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct {
    char letter;
    const char *name;
} TARGETS[] = {{'p', "problem.xml"},
               {'t', "task.yaml"},
               {'g', "gen/GEN"},
               {'c', "gen/cases.gen"},
               {'d', "init.yml"},
               {'h', "testdata/config.yaml"},
               {'i', "problem.yaml"},
               {'l', "data/secret/testdata.yaml"},
               {'m', "data/secret/b/test_group.yaml"},
               {'s', "submissions/submissions.yaml"},
               {'r', "gradefs.yaml"},
               {'o', "settings.json"},
               {'T', "tests/tests.json"}};

/* The other files of a package, for the letters that need them. */
static const struct {
    const char *letters, *name, *text;
} OTHERS[] = {
    {"gc", "task.yaml", ""},
    {"h", "problem.yaml", ""},
    {"l", "problem.yaml", "type: scoring"},
    {"ms", "problem.yaml", "{problem_format_version: 2025-09, type: scoring}"},
    {"ms", "data/secret/a/test_group.yaml", ""},
    {"s", "data/secret/b/test_group.yaml", ""},
    {"ilms", "data/secret/a/1.in", ""},
    {"ilms", "data/secret/a/1.ans", ""},
    {"ilms", "data/secret/b/1.in", ""},
    {"ilms", "data/secret/b/1.ans", ""},
    {"ilms", "input_validators/v.py", ""},
    {"i", "output_validator/v.py", ""},
    {"l", "graders/g.py", ""},
    {"s", "submissions/accepted/a.py", ""},
    {"roT", "cases/1.in", ""},
    {"roT", "cases/1.out", ""},
    {"o", "interactive/m.idl", ""},
    {"o", "interactive/Main.py", ""},
};

static void put(const Stage *stage, const char *name, const void *data, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new(data, size);
    g_assert_true(stage_write(stage, name, content, NULL));
}

/* What the seeds name. Hidden files are no strays. */
static void put_others(const Stage *stage, char letter)
{
    static const char *const NAMES[] = {".a", ".b", ".c.py", ".1", ".2", "sol/solution.py", "gen/generator.py"};
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        put(stage, NAMES[i], "1\n", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        if (strchr(OTHERS[i].letters, letter))
            put(stage, OTHERS[i].name, OTHERS[i].text, strlen(OTHERS[i].text));
}

static void read_as_verify_does(const Package *package)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Solutions) solutions = solutions_read(package, &error);
    g_assert_true(!solutions != !error);
    const Case *first = package->manifest->cases->pdata[0];
    for (guint i = 0; i < package->input_validators->len; i++)
        g_strfreev(input_validator_arguments(package->input_validators->pdata[i], first->input_arguments));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t chosen = 0;
    while (size > 0 && chosen < G_N_ELEMENTS(TARGETS) && TARGETS[chosen].letter != (char)*data)
        chosen++;
    if (size == 0 || chosen == G_N_ELEMENTS(TARGETS))
        return -1;
    g_autofree char *store = g_build_filename(g_get_tmp_dir(), "gradefs-fuzz-packages", NULL);
    g_autoptr(Stage) stage = stage_new(store, NULL);
    g_assert_nonnull(stage);
    put_others(stage, (char)*data);
    put(stage, TARGETS[chosen].name, data + 1, size - 1);

    Settings settings = {.max_cases = 100, .max_package = MIB};
    g_autoptr(GHashTable) extensions = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(extensions, "py", "py3");
    g_autoptr(GError) error = NULL;
    g_autoptr(Package) package = package_open(stage->path, &settings, extensions, store, &error);
    g_assert_true(!package != !error);
    if (!package)
        return 0;
    read_as_verify_does(package);
    g_autoptr(GBytes) text = manifest_text(package->manifest);
    g_autoptr(Manifest) again = manifest_parse(text, ORIGIN_VERSION, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(again->cases->len, ==, package->manifest->cases->len);
    return 0;
}
