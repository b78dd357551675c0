/* The validators against cmp, on 64 MB: `bench_validate [GRADEFS]` prints one JSON object a row.
 * Both run as commands on cached files, in turn. The figures are medians, in MB of expected output a second. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "grader/base/file.h"
#include "grader/store/atomic.h"

enum {
    MEGABYTES = 64,
    ROUNDS = 11
};

/* Appends one line to the expected output, and the same line as the program printed it to the other. */
typedef void (*LineMaker)(GRand *random, GString *expected, GString *output);

static void add_words(GRand *random, GString *text)
{
    static const char *const WORDS[] = {"YES", "NO", "Case", "impossible"};
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        if (g_rand_int_range(random, 0, 4) == 0)
            g_string_append(text, WORDS[g_rand_int_range(random, 0, G_N_ELEMENTS(WORDS))]);
        else
            g_string_append_printf(text, "%u", g_rand_int(random) >> g_rand_int_range(random, 2, 32));
        g_string_append_c(text, left > 1 ? ' ' : '\n');
    }
}

static void make_identical(GRand *random, GString *expected, GString *output)
{
    size_t start = expected->len;
    add_words(random, expected);
    g_string_append(output, expected->str + start);
}

static void make_respaced(GRand *random, GString *expected, GString *output)
{
    static const char *const ENDINGS[] = {" \n", "\r\n", "\t\n", "  \r\n"};
    make_identical(random, expected, output);
    g_string_append(g_string_truncate(output, output->len - 1), ENDINGS[g_rand_int_range(random, 0, 4)]);
}

static void make_numbers(GRand *random, GString *expected, GString *output)
{
    size_t start = expected->len;
    g_string_append_printf(expected, "%d.%07d\n", g_rand_int_range(random, -2000, 2000),
                           g_rand_int_range(random, 0, 10000000));
    g_string_append(output, expected->str + start);
    output->str[output->len - 2] ^= 1;
}

static const struct {
    const char *name, *validator;
    LineMaker make_line;
} ROWS[] = {
    {"token, identical output", "token", make_identical},
    {"token-caseless, identical output", "token-caseless", make_identical},
    {"token, other whitespace on every line", "token", make_respaced},
    {"token-caseless, other whitespace on every line", "token-caseless", make_respaced},
    {"token-numeric, every last digit differing", "token-numeric", make_numbers},
};

/* Synced, so that no write-back runs while the clock does. */
static void save(const char *path, const GString *text)
{
    g_autoptr(GError) error = NULL;
    if (!atomic_write(path, text->str, text->len, 0600, &error))
        g_error("%s", error->message);
}

static void make_files(LineMaker make_line)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) expected = g_string_new(NULL), output = g_string_new(NULL);
    while (expected->len < MEGABYTES * 1000000)
        make_line(random, expected, output);
    save("expected", expected);
    save("copy", expected);
    save("output", output);
}

/* The command must accept the files, or it has not read them all. */
static double speed_of(const char *const *command)
{
    g_autoptr(GError) error = NULL;
    int status;
    gint64 start = g_get_monotonic_time();
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL,
                      NULL, NULL, &status, &error) ||
        !g_spawn_check_wait_status(status, &error))
        g_error("%s: %s", command[0], error->message);
    return MEGABYTES * 1e6 / (double)(g_get_monotonic_time() - start);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

static void measure(const char *gradefs, const char *name, const char *validator)
{
    double ours[ROUNDS], baseline[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        ours[round] =
            speed_of((const char *[]){gradefs, "compare", "--validator", validator, "expected", "output", NULL});
        baseline[round] = speed_of((const char *[]){"cmp", "expected", "copy", NULL});
    }
    printf("{\"row\":\"%s\",\"ours\":%.0f,\"baseline\":%.0f,\"unit\":\"MB/s\",\"ratio\":%.3f}\n", name, median(ours),
           median(baseline), median(ours) / median(baseline));
    fflush(stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *beside = g_path_get_dirname(argv[0]);
    g_autofree char *usual = g_build_filename(beside, "..", "gradefs", NULL);
    g_autofree char *gradefs = g_canonicalize_filename(argc > 1 ? argv[1] : usual, NULL);
    g_autofree char *folder = g_dir_make_tmp("bench-validate-XXXXXX", &error);
    if (!folder || chdir(folder) != 0)
        g_error("cannot make a temporary folder");
    for (size_t i = 0; i < G_N_ELEMENTS(ROWS); i++) {
        if (i == 0 || ROWS[i].make_line != ROWS[i - 1].make_line)
            make_files(ROWS[i].make_line);
        measure(gradefs, ROWS[i].name, ROWS[i].validator);
    }
    if (!file_remove_tree(folder, &error))
        g_error("%s", error->message);
    return 0;
}
