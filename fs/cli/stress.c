/* gradefs stress: looks for an input on which a solution is wrong. */
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/base/text.h"
#include "runner/report/brief.h"
#include "runner/stress/stress.h"

#define USUAL_TIME (60 * G_TIME_SPAN_SECOND)
#define MAX_SEED ((gint64)1 << 53)

static bool check_request(const StressRequest *request, GError **error)
{
    if (!request->generator)
        return fail(error, ERROR_USAGE,
                    "--generator is missing. Give a program that prints an input for the seed that it gets.");
    if (request->seeds < 1 || request->seeds > MAX_SEED || request->first_seed < 0 || request->first_seed > MAX_SEED)
        return fail(error, ERROR_USAGE, "--seeds must be 1 or more, and --first-seed 0 or more, both below 2^53.");
    const char *const paths[][2] = {{"problem", request->problem},
                                    {"solution", request->solution},
                                    {"generator", request->generator},
                                    {"reference", request->reference}};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i][1] && !g_file_test(paths[i][1], G_FILE_TEST_EXISTS))
            return cli_refuse_missing(paths[i][0], paths[i][1], error);
    return true;
}

static void show_difference(const Stress *stress, const char *saved, bool is_case)
{
    const Difference *found = &stress->smallest;
    g_autofree char *cause = brief_case(found->outcome);
    g_autofree char *size = size_text((gint64)g_bytes_get_size(found->input));
    g_autofree char *text = g_strdup_printf(
        "%s gets %s with seed %" G_GINT64_FORMAT "%s%s\nThat input, of %s, is %s %s\n", stress->request->solution,
        verdict_name(result_verdict(found->outcome)), found->seed, *cause ? ": " : "", cause, size,
        is_case ? "now the case" : "not yet a case. It is saved with its answer as", saved);
    g_autofree char *visible = text_visible_lines(text, -1);
    fputs(visible, stdout);
}

static int fail_visibly(GError *error)
{
    g_autofree char *raw = error->message;
    error->message = text_visible_lines(raw, -1);
    return cli_fail(error);
}

static int run(const StressRequest *request, const Settings *settings, const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Languages) languages = languages_load(settings, &error);
    if (!languages)
        return cli_fail(error);
    g_autoptr(Stress) stress = stress_open(request, settings, languages, &error);
    if (!stress)
        return fail_visibly(error);
    g_autofree char *reference = text_visible(stress->reference_name, -1);
    printf("Comparing with %s\n", reference);
    fflush(stdout);
    if (!stress_search(stress, &error))
        return fail_visibly(error);
    if (!stress->smallest.input) {
        printf("No difference on %" G_GINT64_FORMAT " input%s\n", stress->tried, stress->tried == 1 ? "" : "s");
        return 0;
    }
    if (!stress_check_input(stress, &error))
        return fail_visibly(error);
    bool is_case = false;
    g_autofree char *saved = stress_save(stress, folder, &is_case, &error);
    if (!saved)
        return fail_visibly(error);
    show_difference(stress, saved, is_case);
    return EXIT_NEGATIVE;
}

int cmd_stress(int argc, char **argv)
{
    g_autofree char *generator = NULL;
    g_autofree char *reference = NULL;
    g_autofree char *time = NULL;
    g_autofree char *folder = NULL;
    g_auto(GStrv) arguments = NULL;
    StressRequest request = {.first_seed = 1, .seeds = MAX_SEED, .time = USUAL_TIME};
    const GOptionEntry options[] = {
        {"generator", 0, 0, G_OPTION_ARG_FILENAME, &generator, "The source that prints an input for a seed", "FILE"},
        {"argument", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments, "Give it this before the seed; may be repeated",
         "WORD"},
        {"reference", 0, 0, G_OPTION_ARG_FILENAME, &reference, "The right solution (default: the package's)", "FILE"},
        {"first-seed", 0, 0, G_OPTION_ARG_INT64, &request.first_seed, "The seed to start at (default: 1)", "N"},
        {"seeds", 0, 0, G_OPTION_ARG_INT64, &request.seeds, "Stop after this many seeds", "N"},
        {"time", 0, 0, G_OPTION_ARG_FILENAME, &time, "Stop after this long (default: 1m)", "TIME"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &folder, "Save the input and its answer here, not in the package", "DIR"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "PROBLEM SOLUTION",
        .summary = "Runs a solution and the problem's reference on generated inputs, on all cores, until they differ.\n"
                   "Then saves the smallest such input that it met as a case, and exits with 1.",
        .example = "gradefs stress sum greedy.cpp --generator generate.py",
        .least = 2,
        .most = 2,
        .options = options,
        .settings = (const char *const[]){"validator", "runners", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings)
        return cli_fail(error);
    request.problem = argv[1];
    request.solution = argv[2];
    request.generator = generator;
    request.reference = reference;
    request.arguments = arguments ?: (char *[]){NULL};
    if (!cli_parse_time("--time", time, &request.time, &error) || !check_request(&request, &error))
        return cli_fail(error);
    return run(&request, settings, folder);
}
