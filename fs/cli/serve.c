/* gradefs serve */
#include "fs/cli/cli.h"
#include "fs/daemon/daemon.h"

int cmd_serve(int argc, char **argv)
{
    gboolean foreground = FALSE;
    const GOptionEntry options[] = {
        {"foreground", 'f', 0, G_OPTION_ARG_NONE, &foreground, "Stay in the foreground, and log to stderr"},
        {NULL},
    };
    const Usage usage = {
        "",
        "Starts the grader without a mount, and returns once it listens. SIGTERM stops it; its process id is in\n"
        "STATE/lock.",
        "gradefs serve -f --problems examples/problems --listen 127.0.0.1:21680 --certs certs",
        0,
        0,
        options,
        (const char *const[]){"state", "replica", "problems", "contests", "runners", "listen", "site", "certs",
                              "scoring", "validator", "omegaup_config", "log_level", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (settings && !*settings->listen && !*settings->site && !settings->omegaup_config)
        g_warning("Without --listen or --site, nobody can reach this grader. It only finishes the runs that it has.");
    return settings && daemon_run(settings, NULL, foreground, &error) ? 0 : cli_fail(error);
}
