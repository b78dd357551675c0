/* gradefs batch: the table of its commands, their options and their exit statuses. */
#include "runner/batch/batch.h"

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"

enum {
    TAKES_SHARD = 1 << 0, /* and --crash */
    TAKES_RUN_ID = 1 << 1,
    TAKES_RESUME = 1 << 2, /* and --crash-shard */
    GRADES = 1 << 3,
};

typedef struct {
    const char *name, *arguments;
    unsigned flags;
    json_t *(*answer)(const WorkFolder *work, const BatchOrder *order, GError **error); /* NULL for export */
    const char *summary, *example;
} Verb;

static const Verb VERBS[] = {
    {"scan", "WORK", 0, batch_scan, "Count the events in WORK/in/*.jsonl, grading nothing", "gradefs batch scan term"},
    {"part", "WORK SHARD", TAKES_SHARD | GRADES, batch_part, "Grade one shard into WORK/out/part-SHARD.json",
     "gradefs batch part term week-1"},
    {"run", "WORK --run-id=NAME", TAKES_RUN_ID | TAKES_RESUME | GRADES, batch_run,
     "Grade every shard, then write WORK/out/total.json", "gradefs batch run term --run-id=monday --resume"},
    {"ledger", "WORK", 0, batch_ledger, "Count the runs so far, and show the last", "gradefs batch ledger term"},
    {"commit", "WORK --run-id=NAME", TAKES_RUN_ID, batch_commit, "Add the total to WORK/out/daily.jsonl, once a run id",
     "gradefs batch commit term --run-id=monday"},
    {"export", "WORK", 0, NULL, "Print every result and mark as CSV", "gradefs batch export term > marks.csv"},
};

typedef struct {
    char *run_id, *crash, *crash_shard;
    gboolean resume;
} BatchOptions;

static void options_clear(BatchOptions *options)
{
    g_free(options->run_id);
    g_free(options->crash);
    g_free(options->crash_shard);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchOptions, options_clear)

static void print_verbs(FILE *out)
{
    fputs("Usage: gradefs batch COMMAND WORK [OPTION...]\n\n"
          "Grades the shards of a work folder, so that a crash loses little and nothing counts twice.\n\n",
          out);
    for (const Verb *verb = VERBS; verb < VERBS + G_N_ELEMENTS(VERBS); verb++)
        fprintf(out, "  %-7s %-19s %s\n", verb->name, verb->arguments, verb->summary);
    fputs("\nExample:\n  gradefs batch run term --run-id=monday --resume\n"
          "  gradefs batch commit term --run-id=monday\n\nEach command has --help.\n",
          out);
}

static Settings *parse(const Verb *verb, BatchOptions *options, int *argc, char ***argv, GError **error)
{
    const struct {
        unsigned flag;
        GOptionEntry entry;
    } all[] = {
        {TAKES_RUN_ID, {"run-id", 0, 0, G_OPTION_ARG_FILENAME, &options->run_id, "The run's name", "NAME"}},
        {TAKES_RESUME, {"resume", 0, 0, G_OPTION_ARG_NONE, &options->resume, "Skip shards whose part is up to date"}},
        {TAKES_RESUME,
         {"crash-shard", 0, 0, G_OPTION_ARG_FILENAME, &options->crash_shard,
          "Drill: exit with 9 on reaching this shard", "SHARD"}},
        {TAKES_SHARD,
         {"crash", 0, 0, G_OPTION_ARG_FILENAME, &options->crash, "Drill: exit with 9 just before the rename", "write"}},
    };
    GOptionEntry entries[G_N_ELEMENTS(all) + 1] = {{NULL}};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(all); i++)
        if (verb->flags & all[i].flag)
            entries[count++] = all[i].entry;
    int count = verb->flags & TAKES_SHARD ? 2 : 1;
    const char *const keys[] = {"runners", "scoring", "validator", NULL};
    const Usage usage = {
        verb->arguments, verb->summary, verb->example, count, count, entries, verb->flags & GRADES ? keys : NULL};
    return cli_parse(&usage, argc, argv, error);
}

static bool check_options(const Verb *verb, const BatchOptions *options, GError **error)
{
    if ((verb->flags & TAKES_RUN_ID) &&
        (!options->run_id || !*options->run_id || !g_utf8_validate(options->run_id, -1, NULL)))
        return fail(error, ERROR_USAGE, "Name the run with --run-id=NAME, in UTF-8.\nExample:\n  %s", verb->example);
    if (options->crash && !g_str_equal(options->crash, "write"))
        return fail(error, ERROR_USAGE, "The only drill is --crash=write, not \"%s\".", options->crash);
    return true;
}

static void begin_progress(gint64 events, void *progress)
{
    *(Progress **)progress = progress_new("Graded", events);
}

static void step_progress(void *progress)
{
    progress_step(*(Progress **)progress);
}

static json_t *answer_with_progress(const Verb *verb, const WorkFolder *work, const BatchOptions *options,
                                    const char *shard, GError **error)
{
    g_autoptr(Progress) progress = NULL;
    const BatchOrder order = {
        .shard = shard,
        .crash_write = options->crash != NULL,
        .run_id = options->run_id,
        .resume = options->resume,
        .crash_shard = options->crash_shard,
        .begin = begin_progress,
        .step = step_progress,
        .data = (void *)&progress,
    };
    return verb->answer(work, &order, error);
}

static int run_verb(const Verb *verb, int argc, char **argv)
{
    g_autofree char *name = g_strconcat(g_get_prgname(), " ", verb->name, NULL);
    g_set_prgname(name);
    g_autoptr(GError) error = NULL;
    g_auto(BatchOptions) options = {0};
    g_autoptr(Settings) settings = parse(verb, &options, &argc, &argv, &error);
    g_autoptr(WorkFolder) work =
        settings && check_options(verb, &options, &error) ? batch_open(argv[1], settings, &error) : NULL;
    if (!work)
        return cli_fail(error);
    if (!verb->answer)
        return batch_export(work, stdout, &error) ? 0 : cli_fail(error);
    g_autoptr(json_t) answer = answer_with_progress(verb, work, &options, argc > 2 ? argv[2] : NULL, &error);
    if (!answer) {
        int status = cli_fail(error);
        return error_code(error) == ERROR_CANCELLED ? EXIT_DRILL : status;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    exact_print(text, answer);
    puts(text->str);
    return 0;
}

int cmd_batch(int argc, char **argv)
{
    if (argc < 2) {
        print_verbs(stderr);
        return 2;
    }
    if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_verbs(stdout);
        return 0;
    }
    const char *names[G_N_ELEMENTS(VERBS) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(VERBS); i++) {
        if (g_str_equal(VERBS[i].name, argv[1]))
            return run_verb(&VERBS[i], argc - 1, argv + 1);
        names[i] = VERBS[i].name;
    }
    return cli_refuse_command("gradefs batch", argv[1], names);
}
