/* gradefs top */
#include "fs/top/top.h"

#include <unistd.h>

#include "fs/cli/cli.h"
#include "grader/base/units.h"

#define USUAL_INTERVAL "1s"
#define LEAST_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

static bool watch(Feed *feed, const char *interval, bool once, GError **error)
{
    gint64 pause = 0;
    if (!duration_parse(interval, &pause) || pause < LEAST_INTERVAL)
        return fail(error, ERROR_USAGE, "--interval must be a time with its unit, such as 2s, and at least 50ms.");
    if (once || !cli_is_terminal(STDOUT_FILENO))
        return top_once(feed, error);
    return top_live(feed, pause, cli_has_colour(STDOUT_FILENO), error);
}

int cmd_top(int argc, char **argv)
{
    g_autofree char *url = NULL, *interval = NULL;
    gboolean once = FALSE;
    const GOptionEntry options[] = {
        {"url", 0, 0, G_OPTION_ARG_FILENAME, &url, "Watch the grader at this address, in place of MNT", "URL"},
        {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Print one plain frame, as when the output is not a terminal"},
        {"interval", 0, 0, G_OPTION_ARG_FILENAME, &interval, "Time between frames (default: " USUAL_INTERVAL ")",
         "TIME"},
        {NULL},
    };
    const Usage usage = {
        .arguments = "[MNT]",
        .summary = "Shows the queue, the runners, the contests and the latest verdicts as they change. q quits.",
        .example = "gradefs top /tmp/g\n  gradefs top --url https://grader:21680 --certs certs/admin",
        .most = 1,
        .options = options,
        .settings = (const char *const[]){"certs", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (settings && (argc == 2) == (url != NULL))
        fail(&error, ERROR_USAGE, "Give either MNT, or --url URL with --certs DIR.\nExample:\n  %s", usage.example);
    g_autoptr(Feed) feed = error ? NULL : feed_open(url ?: argv[1], url != NULL, settings, &error);
    return feed && watch(feed, interval ?: USUAL_INTERVAL, once, &error) ? 0 : cli_fail(error);
}
