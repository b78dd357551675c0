/* gradefs compare: one validator on two files. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "grader/base/file.h"
#include "runner/validate/number.h"
#include "runner/validate/validate.h"

#define DEFAULT_TOLERANCE 1e-6

static bool choose_kind(const char *name, ValidatorKind *kind, GError **error)
{
    if (validator_kind_parse(name, kind) && (*kind <= VALIDATOR_LITERAL || *kind == VALIDATOR_ICPC))
        return true;
    return fail(error, ERROR_USAGE,
                "--validator takes token, token-caseless, token-numeric, literal or icpc, not \"%s\".", name);
}

/* The ICPC flags, with --tolerance as a float_tolerance that they may override. */
static GStrv icpc_flags(const char *tolerance, const char *flags)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (tolerance)
        g_strv_builder_add_many(all, "float_tolerance", tolerance, NULL);
    g_auto(GStrv) words = g_strsplit_set(flags ?: "", " \t", -1);
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(all, *word);
    return g_strv_builder_end(all);
}

static bool check_options(Comparison *how, const char *tolerance, const char *flags, GError **error)
{
    if (tolerance && !number_parse(tolerance, &how->tolerance))
        return fail(error, ERROR_USAGE, "--tolerance takes a number such as 1e-6, not \"%s\".", tolerance);
    if (tolerance && how->kind != VALIDATOR_ICPC && how->kind != VALIDATOR_TOKEN_NUMERIC)
        g_warning("--tolerance is ignored. It is for --validator token-numeric or icpc.");
    if (how->kind != VALIDATOR_ICPC && flags)
        return fail(error, ERROR_USAGE, "--flags is for --validator icpc.");
    if (how->kind != VALIDATOR_ICPC)
        return true;
    if (validate_check_flags(VALIDATOR_ICPC, how->flags, error))
        return true;
    (*error)->code = ERROR_USAGE;
    return false;
}

static int open_input(const char *path, GError **error)
{
    int fd = g_str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "Cannot open %s", path);
    return fd;
}

static int compare_files(const Comparison *how, const char *expected_path, const char *output_path)
{
    g_autoptr(GError) error = NULL;
    g_auto(Fd) expected = open_input(expected_path, &error);
    g_auto(Fd) output = expected < 0 ? -1 : open_input(output_path, &error);
    g_auto(Mismatch) mismatch = {0};
    g_auto(Fraction) score;
    mpq_init(score);
    if (output < 0 || !validate_output(how, expected, output, score, &mismatch, &error)) {
        error->code = ERROR_INVALID;
        return cli_fail(error);
    }
    g_autofree char *text = fraction_text(score);
    g_autofree char *difference = mismatch.line ? mismatch_text(&mismatch) : NULL;
    puts(text);
    if (difference)
        puts(difference);
    return verdict_of_score(score) == VERDICT_AC ? 0 : EXIT_NEGATIVE;
}

int cmd_compare(int argc, char **argv)
{
    g_autofree char *name = NULL, *tolerance = NULL, *flags = NULL;
    const GOptionEntry options[] = {
        {"validator", 0, 0, G_OPTION_ARG_FILENAME, &name,
         "token (the default), token-caseless, token-numeric, literal or icpc", "NAME"},
        {"tolerance", 0, 0, G_OPTION_ARG_FILENAME, &tolerance, "For token-numeric (default: 1e-6) and icpc", "T"},
        {"flags", 0, 0, G_OPTION_ARG_FILENAME, &flags, "For icpc, such as \"case_sensitive float_tolerance 1e-4\"",
         "WORDS"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "EXPECTED OUTPUT",
        .summary = "Prints an output's score as n/d, then its first mismatch. Exits with 1 unless the score is 1/1.\n"
                   "One of the files may be - for standard input.",
        .example = "./sum < 1.in | gradefs compare --validator token 1.out -",
        .least = 2,
        .most = 2,
        .options = options,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    g_auto(GStrv) words = icpc_flags(tolerance, flags);
    Comparison how = {.tolerance = DEFAULT_TOLERANCE, .flags = words};
    if (!settings || !choose_kind(name ?: "token", &how.kind, &error) || !check_options(&how, tolerance, flags, &error))
        return cli_fail(error);
    if (g_str_equal(argv[1], "-") && g_str_equal(argv[2], "-")) {
        fail(&error, ERROR_USAGE, "Only one of the two files can be standard input.");
        return cli_fail(error);
    }
    return compare_files(&how, argv[1], argv[2]);
}
