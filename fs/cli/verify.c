/* gradefs verify: checks packages' solutions against their expected results. */
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"
#include "grader/base/text.h"
#include "runner/verify/verify.h"

typedef struct {
    const Settings *settings;
    const Languages *languages;
    bool json;
    Page *page; /* or NULL */
    VerifyChoice choice;
    Progress *progress; /* of the present package */
    size_t counts[CHECK_STATUS_COUNT];
    size_t failed_inputs; /* checks of inputs */
} VerifySession;

static void show_check(const Verification *verification, const SolutionCheck *check, void *data)
{
    const VerifySession *session = data;
    g_autofree char *text = session->json ? verification_json(verification, check)
                                          : verification_row(verification, check, cli_has_colour(STDOUT_FILENO));
    progress_hide(session->progress);
    fputs(text, stdout);
    fflush(stdout);
    progress_step(session->progress);
}

static bool grade(VerifySession *session, Verification *verification, GError **error)
{
    g_autofree char *heading = verification_heading(verification);
    if (!session->json)
        fputs(heading, stdout);
    fflush(stdout);
    g_autoptr(Progress) progress = progress_new("Checked", (gint64)verification->count);
    session->progress = progress;
    if (!verification_run(verification, show_check, session, error))
        return false;
    return verification_check_inputs(verification, error);
}

/* Every line of JSON is a solution's, so there the rest goes with the messages. */
static void show_notes(const VerifySession *session, const Verification *verification, const char *path)
{
    g_autofree char *notes = verification_notes(verification);
    if (!session->json)
        printf("%s\n", notes);
    fflush(stdout);
    for (guint i = 0; session->json && i < verification->inputs->len; i++) {
        const InputCheck *check = &g_array_index(verification->inputs, InputCheck, i);
        g_autofree char *line = g_strconcat(check->name, ": ", check->note, NULL);
        g_autofree char *visible = text_visible(line, -1);
        if (check->status == CHECK_FAILED)
            g_critical("%s: %s", path, visible);
        else if (check->status == CHECK_SKIPPED)
            g_warning("%s: %s", path, visible);
    }
    if (session->page)
        verification_add_to_page(verification, session->page);
}

/* Returns the exit status that this package alone would give. */
static int verify(VerifySession *session, const char *path)
{
    g_autoptr(GError) error = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        cli_refuse_missing("problem", path, &error);
        return cli_fail(error);
    }
    g_autoptr(Verification) verification =
        verification_open(path, &session->choice, session->settings, session->languages, &error);
    if (!verification || !grade(session, verification, &error))
        return cli_fail(error);
    show_notes(session, verification, path);
    bool failed = verification->weight_mismatch != NULL;
    if (failed)
        g_critical("%s: %s", path, verification->weight_mismatch);
    for (guint i = 0; i < verification->inputs->len; i++) {
        bool own = g_array_index(verification->inputs, InputCheck, i).status == CHECK_FAILED;
        session->failed_inputs += own;
        failed |= own;
    }
    size_t skipped = 0;
    for (size_t i = 0; i < verification->count; i++) {
        CheckStatus status = verification->checks[i].status;
        session->counts[status]++;
        failed |= status == CHECK_FAILED;
        skipped += status == CHECK_SKIPPED;
    }
    if (skipped == verification->count) {
        fail(&error, ERROR_INVALID,
             "%s: nothing was checked, as every solution was skipped. Add one that this machine can run.", path);
        return cli_fail(error);
    }
    return failed ? EXIT_NEGATIVE : 0;
}

static void show_totals(const VerifySession *session)
{
    const size_t *counts = session->counts;
    if (counts[CHECK_PASSED] + counts[CHECK_FAILED] + counts[CHECK_SKIPPED] + counts[CHECK_UNDECIDED] == 0)
        return;
    printf("%zu passed, %zu failed, %zu skipped", counts[CHECK_PASSED], counts[CHECK_FAILED], counts[CHECK_SKIPPED]);
    if (counts[CHECK_UNDECIDED] > 0)
        printf(", %zu ran on too few cases to tell", counts[CHECK_UNDECIDED]);
    if (session->failed_inputs > 0)
        printf("; %zu check%s of inputs failed", session->failed_inputs, session->failed_inputs == 1 ? "" : "s");
    putchar('\n');
}

/* A bad package does not keep the others from being checked. */
static int verify_all(VerifySession *session, char **paths, int count)
{
    int status = 0;
    for (int i = 0; i < count && !ferror(stdout); i++) {
        int own = verify(session, paths[i]);
        status = MAX(status, own);
    }
    if (!session->json)
        show_totals(session);
    return status;
}

int cmd_verify(int argc, char **argv)
{
    gboolean json = FALSE;
    g_autofree char *html = NULL;
    g_autofree char *limit = NULL;
    g_auto(GStrv) solutions = NULL;
    g_auto(GStrv) cases = NULL;
    const GOptionEntry options[] = {
        {"solution", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &solutions, "Check only these solutions; may be repeated",
         "PATTERN"},
        {"case", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cases, "Run only these cases or groups; may be repeated",
         "PATTERN"},
        {"time-limit", 0, 0, G_OPTION_ARG_FILENAME, &limit, "Use this limit in place of the package's", "TIME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object per solution"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write a page with every case of every solution", "FILE"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "PROBLEM...",
        .summary =
            "Grades each package's own solutions, compares them with what it expects, and runs its input validators.\n"
            "PROBLEM is a folder, zip or tar.gz. Exits with 1 if a result is not the expected one.",
        .example = "gradefs verify examples/problems/* --html report.html",
        .least = 1,
        .most = -1,
        .options = options,
        .settings = (const char *const[]){"scoring", "validator", "runners", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    g_autoptr(Languages) languages = settings ? languages_load(settings, &error) : NULL;
    if (!languages || !page_check_path(html, &error))
        return cli_fail(error);
    VerifyChoice choice = {solutions, cases};
    if (!cli_parse_time("--time-limit", limit, &choice.time_limit, &error))
        return cli_fail(error);
    g_autoptr(Page) page = html ? page_new("Verified solutions") : NULL;
    int status = verify_all(&(VerifySession){settings, languages, json, page, choice}, argv + 1, argc - 1);
    return !page || page_write(page, html, &error) ? status : cli_fail(error);
}
