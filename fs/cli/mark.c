/* gradefs mark: from a course site's export to marks that upload. */
#include "runner/mark/mark.h"

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"
#include "grader/score/fraction.h"

#define EXAMPLE "gradefs mark homework submissions.zip --gradebook grades.csv --out marked"
#define MAX_LATE_DAYS 3660

typedef struct {
    char *out, *gradebook, *column, *from, *code_page, *max_score, *late_days;
    gboolean part_of_class, regrade;
} MarkOptions;

static void options_clear(MarkOptions *options)
{
    g_free(options->out);
    g_free(options->gradebook);
    g_free(options->column);
    g_free(options->from);
    g_free(options->code_page);
    g_free(options->max_score);
    g_free(options->late_days);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MarkOptions, options_clear)

static void begin_progress(gint64 programs, void *progress)
{
    *(Progress **)progress = progress_new("Graded", programs);
}

static void step_progress(void *progress)
{
    progress_step(*(Progress **)progress);
}

static void end_progress(void *progress)
{
    g_clear_pointer((Progress **)progress, progress_free);
}

static bool check_exists(const char *what, const char *path, GError **error)
{
    if (path && !g_file_test(path, G_FILE_TEST_EXISTS))
        return cli_refuse_missing(what, path, error);
    return true;
}

static bool read_numbers(const MarkOptions *options, mpq_t max_score, gint64 *late_days, GError **error)
{
    const char *most = options->max_score;
    if (most &&
        (!fraction_parse(max_score, most) || mpq_sgn(max_score) <= 0 || mpq_cmp_ui(max_score, 1000000000, 1) > 0))
        return fail(error, ERROR_USAGE, "--max-score takes a positive number such as 100, not \"%s\".", most);
    if (options->late_days && !g_ascii_string_to_signed(options->late_days, 10, 0, MAX_LATE_DAYS, late_days, NULL))
        return fail(error, ERROR_USAGE, "--late-days takes a whole number such as 1, not \"%s\".", options->late_days);
    return true;
}

static bool mark(const MarkOptions *options, const Settings *settings, const char *homework, const char *export,
                 GError **error)
{
    if (!options->out || !*options->out)
        return fail(error, ERROR_USAGE, "Name the folder for the results with --out.\nExample:\n  " EXAMPLE);
    if (options->column && !options->gradebook)
        return fail(error, ERROR_USAGE, "--column names a column of the gradebook. Add --gradebook FILE.");
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    Progress *progress = NULL;
    MarkOrder order = {
        .homework = homework,
        .export = export,
        .out = options->out,
        .gradebook = options->gradebook,
        .column = options->column,
        .kind = options->from,
        .code_page = options->code_page,
        .max_score = options->max_score ? max_score : NULL,
        .late_days = -1,
        .part_of_class = options->part_of_class,
        .regrade = options->regrade,
        .begin = begin_progress,
        .step = step_progress,
        .end = end_progress,
        .data = (void *)&progress,
    };
    if (!read_numbers(options, max_score, &order.late_days, error))
        return false;
    if (!check_exists("homework", homework, error) || !check_exists("export", export, error))
        return false;
    return check_exists("gradebook", options->gradebook, error) && mark_class(&order, settings, error);
}

int cmd_mark(int argc, char **argv)
{
    g_auto(MarkOptions) options = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"out", 0, 0, text, &options.out, "The folder for the results; the same one at each run", "DIR"},
        {"gradebook", 0, 0, text, &options.gradebook, "The site's sheet of grades, to fill in as upload.csv", "FILE"},
        {"column", 0, 0, text, &options.column, "The gradebook's column that takes the marks", "NAME"},
        {"max-score", 0, 0, text, &options.max_score, "Scale the marks to be out of N", "N"},
        {"late-days", 0, 0, text, &options.late_days, "Count N days where the site says only \"late\"", "N"},
        {"part-of-class", 0, 0, G_OPTION_ARG_NONE, &options.part_of_class, "The gradebook lacks most of the students"},
        {"regrade", 0, 0, G_OPTION_ARG_NONE, &options.regrade, "Grade every program again"},
        {"from", 0, 0, text, &options.from, "moodle, canvas, blackboard, classroom, folders or files", "KIND"},
        {"code-page", 0, 0, text, &options.code_page, "That of the names in old zips, such as CP866", "NAME"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "HOMEWORK EXPORT --out=DIR",
        .summary = "Marks a class, and writes a gradebook and feedback to upload, and a report.\n"
                   "HOMEWORK is one exercise, or a folder with homework.yaml. EXPORT is the download of Moodle,\n"
                   "Canvas, Blackboard or GitHub Classroom, or a folder for each student.",
        .example = EXAMPLE,
        .least = 2,
        .most = 2,
        .options = entries,
        .settings = (const char *const[]){"runners", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings || !mark(&options, settings, argv[1], argv[2], &error))
        return cli_fail(error);
    return 0;
}
