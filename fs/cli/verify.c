/* gradefs verify: checks packages' solutions against their expected results. */
#include <stdio.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/progress.h"
#include "runner/verify/verify.h"

typedef struct {
    const Settings *settings;
    const Languages *languages;
    bool json;
    Page *page; /* or NULL */
    size_t counts[CHECK_STATUS_COUNT];
} VerifySession;

static void step(void *progress)
{
    progress_step(progress);
}

static bool grade(Verification *verification, GError **error)
{
    g_autoptr(Progress) progress = progress_new("Checked", (gint64)verification->count);
    return verification_run(verification, step, progress, error);
}

static void show(const VerifySession *session, const Verification *verification)
{
    g_autofree char *text = session->json ? verification_json(verification)
                                          : verification_table(verification, cli_has_colour(STDOUT_FILENO));
    printf("%s%s", text, session->json ? "" : "\n");
    fflush(stdout);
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
    g_autoptr(Verification) verification = verification_open(path, session->settings, session->languages, &error);
    if (!verification || !grade(verification, &error))
        return cli_fail(error);
    show(session, verification);
    bool failed = verification->weight_mismatch != NULL;
    if (failed)
        g_critical("%s: %s", path, verification->weight_mismatch);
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

/* A bad package does not keep the others from being checked. */
static int verify_all(VerifySession *session, char **paths, int count)
{
    int status = 0;
    for (int i = 0; i < count && !ferror(stdout); i++) {
        int own = verify(session, paths[i]);
        status = MAX(status, own);
    }
    const size_t *counts = session->counts;
    if (!session->json && counts[CHECK_PASSED] + counts[CHECK_FAILED] + counts[CHECK_SKIPPED] > 0)
        printf("%zu passed, %zu failed, %zu skipped\n", counts[CHECK_PASSED], counts[CHECK_FAILED],
               counts[CHECK_SKIPPED]);
    return status;
}

int cmd_verify(int argc, char **argv)
{
    gboolean json = FALSE;
    g_autofree char *html = NULL;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object per solution"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html, "Also write a page with every case of every solution", "FILE"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "PROBLEM...",
        .summary =
            "Grades each package's own solutions, and compares them with tests/tests.json or submissions/VERDICT/.\n"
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
    g_autoptr(Page) page = html ? page_new("Verified solutions") : NULL;
    int status = verify_all(&(VerifySession){settings, languages, json, page}, argv + 1, argc - 1);
    return !page || page_write(page, html, &error) ? status : cli_fail(error);
}
