/* gradefs mount */
#include "fs/cli/cli.h"
#include "fs/daemon/daemon.h"

int cmd_mount(int argc, char **argv)
{
    gboolean foreground = FALSE;
    const GOptionEntry options[] = {
        {"foreground", 'f', 0, G_OPTION_ARG_NONE, &foreground, "Stay in the foreground, and log to stderr"},
        {NULL},
    };
    const Usage usage = {
        "MNT",
        "Starts the grader as a file system on the folder MNT, and returns once that works.",
        "gradefs mount /tmp/g --problems examples/problems\n  cp sum.alice.c /tmp/g/queue/new/\n"
        "  cat /tmp/g/wait/sum.alice.c",
        1,
        1,
        options,
        (const char *const[]){"state", "problems", "runners", "listen", "certs", "allow_other", "scoring",
                              "omegaup_config", "log_level", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    return settings && daemon_run(settings, argv[1], foreground, &error) ? 0 : cli_fail(error);
}
