/* gradefs mount */
#include "fs/cli/cli.h"
#include "fs/daemon/daemon.h"

/* The configuration file may well describe a grader too, so only flags count. */
static bool check_remote(char **words, GError **error)
{
    static const char *const OWN[] = {"--state", "--problems", "--contests",       "--runners", "--listen",
                                      "--site",  "--scoring",  "--omegaup-config", "--replica", NULL};
    for (; *words && !g_str_equal(*words, "--"); words++) {
        g_autofree char *flag = g_strndup(*words, strcspn(*words, "="));
        if (g_strv_contains(OWN, flag))
            return fail(error, ERROR_USAGE, "%s does not go with --url. Give it to the grader at that address.", flag);
    }
    return true;
}

int cmd_mount(int argc, char **argv)
{
    gboolean foreground = FALSE;
    g_autofree char *url = NULL;
    const GOptionEntry options[] = {
        {"foreground", 'f', 0, G_OPTION_ARG_NONE, &foreground, "Stay in the foreground, and log to stderr"},
        {"url", 0, 0, G_OPTION_ARG_FILENAME, &url, "Mount the grader at this address, and start none here", "URL"},
        {NULL},
    };
    const Usage usage = {
        "MNT",
        "Starts the grader as a file system on the folder MNT, and returns once that works.",
        "gradefs mount /tmp/g --problems examples/problems\n  cp sum.alice.c /tmp/g/queue/new/\n"
        "  cat /tmp/g/wait/sum.alice.c\n  gradefs mount /tmp/far --url https://grader:21680 --certs certs/alice",
        1,
        1,
        options,
        (const char *const[]){"state", "replica", "problems", "contests", "runners", "listen", "site", "certs",
                              "allow_other", "scoring", "validator", "omegaup_config", "log_level", NULL},
    };
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings)
        return cli_fail(error);
    bool served = url ? check_remote(words, &error) && daemon_run_remote(settings, argv[1], url, foreground, &error)
                      : daemon_run(settings, argv[1], foreground, &error);
    return served ? 0 : cli_fail(error);
}
