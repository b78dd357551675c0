/* gradefs judge: grades files against a problem, with no daemon. */
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"
#include "grader/problem/collection.h"
#include "runner/judge/pool.h"
#include "runner/mark/roster.h"
#include "runner/prepare/prepare.h"
#include "runner/report/sheet.h"

/* Precompiling a header takes about as long as this many compilations on one core. */
#define BULK_PER_RUNNER 4

typedef struct {
    gboolean project, json, csv, report, as_student;
    char *html, *max_score, *score_mode, *language;
} JudgeOptions;

/* What became of one file. */
typedef struct {
    json_t *result;
    GError *refusal;
} GradedFile;

/* Results arrive in any order, and are shown in the roster's. */
typedef struct {
    const GPtrArray *entries;
    GradedFile *marks;
    guint shown, graded, faults;
    bool as_student;
    Sheet *sheet;
    Page *page;
    Progress *progress;
} Class;

static void options_clear(JudgeOptions *options)
{
    g_free(options->html);
    g_free(options->max_score);
    g_free(options->score_mode);
    g_free(options->language);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JudgeOptions, options_clear)

static bool read_terms(const JudgeOptions *options, mpq_t max_score, ScoreMode *mode, GError **error)
{
    if (options->json + options->csv + options->report > 1)
        return fail(error, ERROR_USAGE, "Choose one of --json, --csv and --report.");
    if (!fraction_parse(max_score, options->max_score ?: "1") || mpq_sgn(max_score) <= 0 ||
        mpq_cmp_ui(max_score, 1000000000, 1) > 0)
        return fail(error, ERROR_USAGE, "--max-score takes a positive number such as 100, not \"%s\".",
                    options->max_score);
    if (!score_mode_parse(options->score_mode ?: "partial", mode))
        return fail(error, ERROR_USAGE, "--score-mode takes partial or all_or_nothing, not \"%s\".",
                    options->score_mode);
    return true;
}

/* The problem is a path, or else a name in the configured folder of problems. */
static char *find_package(const char *given, const Settings *settings)
{
    if (!settings->problems || strchr(given, '/') || g_file_test(given, G_FILE_TEST_EXISTS))
        return g_strdup(given);
    return collection_find(settings->problems, given) ?: g_build_filename(settings->problems, given, NULL);
}

static Problem *load_problem(const char *given, const Settings *settings, const Languages *languages, GError **error)
{
    g_autofree char *path = find_package(given, settings);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        cli_refuse_missing("problem", path, error);
        return NULL;
    }
    const Language *language =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? languages_for_file(languages, path, NULL) : NULL;
    if (language && *language->run) {
        fail(error, ERROR_INVALID, "%s is a program, not a problem. The problem comes first.", path);
        return NULL;
    }
    g_autofree char *store = prepare_cache_store(settings);
    return prepare_problem(path, path, settings, languages, store, error);
}

static void show(Class *class, const RosterEntry *entry, const GradedFile *mark)
{
    g_autoptr(json_t) redacted = class->as_student && mark->result ? result_redact(mark->result) : NULL;
    PageRow row = {.name = entry->name,
                   .language = entry->language ? entry->language->id : NULL,
                   .result = redacted ? redacted : mark->result,
                   .note = mark->refusal ? mark->refusal->message : NULL};
    sheet_add(class->sheet, &row);
    if (class->page)
        page_add_row(class->page, &row);
    class->graded += mark->result != NULL;
    class->faults += mark->result && result_verdict(mark->result) == VERDICT_JE;
}

static void advance(Class *class)
{
    for (GradedFile *mark = class->marks + class->shown; mark->result || mark->refusal; mark++) {
        progress_hide(class->progress);
        show(class, class->entries->pdata[class->shown++], mark);
        g_clear_pointer(&mark->result, json_decref);
        g_clear_error(&mark->refusal);
    }
    fflush(stdout);
    progress_step(class->progress);
}

static void on_outcome(void *tag, const Outcome *outcome, void *data)
{
    ((GradedFile *)tag)->result = json_incref(outcome->result);
    advance(data);
}

static bool has_many_alike(const GPtrArray *entries, guint index, gint64 many)
{
    const Language *language = ((RosterEntry *)entries->pdata[index])->language;
    for (guint i = index; i < entries->len && many > 0; i++)
        many -= ((RosterEntry *)entries->pdata[i])->language == language;
    return many == 0;
}

static bool grade(Class *class, Roster *roster, const Job *terms, const Settings *settings, const Languages *languages,
                  GError **error)
{
    g_autoptr(Pool) pool = pool_new(settings, languages, on_outcome, class, error);
    if (!pool)
        return false;
    g_autofree GradedFile *marks = class->marks = g_new0(GradedFile, class->entries->len + 1);
    g_autoptr(Progress) progress = progress_new("Graded", class->entries->len);
    class->progress = progress;
    for (guint i = 0; i < class->entries->len && !ferror(stdout); i++) {
        g_auto(Job) job = *terms;
        bool is_read = roster_read(roster, class->entries->pdata[i], &job, &marks[i].refusal);
        job.in_bulk = job.source && has_many_alike(class->entries, i, BULK_PER_RUNNER * MAX(settings->runners, 1));
        if (is_read)
            pool_add(pool, &job, &marks[i]);
        else
            advance(class);
    }
    pool_finish(pool);
    return true;
}

static SheetFormat choose_format(const JudgeOptions *options, guint count)
{
    if (options->json || options->csv)
        return options->json ? SHEET_JSON : SHEET_CSV;
    if (options->as_student)
        return count == 1 ? SHEET_BARE_REPORT : SHEET_REPORTS;
    return options->report || count == 1 ? SHEET_REPORTS : SHEET_TABLE;
}

static Page *start_page(const char *package, Problem *problem)
{
    g_autofree char *whole = g_canonicalize_filename(package, NULL);
    g_autofree char *name = g_path_get_basename(whole);
    Page *page = page_new("Graded submissions");
    page_add_problem(page, name, problem);
    return page;
}

static bool check_ending(const Class *class, char **sources, GError **error)
{
    for (; *sources; sources++)
        if (!g_file_test(*sources, G_FILE_TEST_EXISTS))
            return cli_refuse_missing("file", *sources, error);
    if (class->faults > 0)
        return fail(error, ERROR_FAILED, "%u of the files got JE: a fault of the problem or of this machine.",
                    class->faults);
    if (class->graded == 0)
        return fail(error, ERROR_INVALID, "No file could be graded.");
    return true;
}

static bool judge(const JudgeOptions *options, const Settings *settings, const char *package, char **sources,
                  GError **error)
{
    g_auto(Fraction) max_score;
    mpq_init(max_score);
    Job job = {.max_score = max_score};
    if (!read_terms(options, max_score, &job.score_mode, error) || !page_check_path(options->html, error))
        return false;
    g_autoptr(Languages) languages = languages_load(settings, error);
    const Language *language = NULL;
    if (!languages || (options->language && !(language = languages_find(languages, options->language, error))))
        return false;
    g_autoptr(Problem) problem = job.problem = load_problem(package, settings, languages, error);
    if (!problem)
        return false;
    if (!options->max_score)
        problem_points(problem, max_score);
    g_autoptr(Roster) roster = roster_new(settings, languages, language);
    for (char **source = sources; *source; source++) {
        if (options->project)
            roster_add_project(roster, *source);
        else
            roster_add(roster, *source);
    }

    const GPtrArray *entries = roster_entries(roster);
    g_autoptr(Sheet) sheet = sheet_new(choose_format(options, entries->len), max_score, cli_has_colour(STDOUT_FILENO));
    g_autoptr(Page) page = options->html ? start_page(package, problem) : NULL;
    Class class = {.entries = entries, .as_student = options->as_student, .sheet = sheet, .page = page};
    if (!grade(&class, roster, &job, settings, languages, error))
        return false;
    sheet_finish(sheet);
    fflush(stdout);
    return (!page || page_write(page, options->html, error)) && check_ending(&class, sources, error);
}

int cmd_judge(int argc, char **argv)
{
    g_auto(JudgeOptions) options = {0};
    const GOptionEntry entries[] = {
        {"project", 0, 0, G_OPTION_ARG_NONE, &options.project, "Take each folder, zip or tar.gz as one project"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print one details.json per line"},
        {"csv", 0, 0, G_OPTION_ARG_NONE, &options.csv, "Print CSV, for a spreadsheet"},
        {"report", 0, 0, G_OPTION_ARG_NONE, &options.report, "Print each file's full report, as for a single file"},
        {"as-student", 0, 0, G_OPTION_ARG_NONE, &options.as_student, "Show only what the student would see"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options.html, "Also write a page with every case of every file", "FILE"},
        {"max-score", 0, 0, G_OPTION_ARG_FILENAME, &options.max_score,
         "Points for a full score (default: an exercise's, or 1)", "N"},
        {"score-mode", 0, 0, G_OPTION_ARG_FILENAME, &options.score_mode, "partial (default) or all_or_nothing", "MODE"},
        {"language", 0, 0, G_OPTION_ARG_FILENAME, &options.language, "Take every file to be in this language", "ID"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "PROBLEM SOURCE...",
        .summary = "Grades files against a problem, with no daemon or mount.\n"
                   "PROBLEM is a folder, zip or tar.gz. Each SOURCE is a file, or a folder or zip of many.",
        .example = "gradefs judge examples/problems/sum class.zip --max-score 100 --csv > marks.csv",
        .least = 2,
        .most = -1,
        .options = entries,
        .settings = (const char *const[]){"scoring", "validator", "runners", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (settings)
        argv[argc] = NULL;
    return settings && judge(&options, settings, argv[1], argv + 2, &error) ? 0 : cli_fail(error);
}
