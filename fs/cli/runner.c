/* gradefs runner */
#include "fs/cli/cli.h"
#include "fs/daemon/service.h"
#include "fs/fuse/mountpoint.h"
#include "grader/base/log.h"
#include "grader/base/units.h"
#include "runner/worker/mount.h"
#include "runner/worker/url.h"

#define MAX_SLOTS 1024
#define USUAL_IDLE_TIME "5s"

static bool check_options(WorkerOptions *worker, const char *mount, const char *url, const char *idle_time,
                          GError **error)
{
    if (!mount == !url)
        return fail(error, ERROR_USAGE, "Give either --mount MNT, or --url URL with --certs DIR.");
    if (worker->slots < 1 || worker->slots > MAX_SLOTS)
        return fail(error, ERROR_USAGE, "--slots must be from 1 to %d.", MAX_SLOTS);
    if (idle_time && (!duration_parse(idle_time, &worker->idle_limit) || worker->idle_limit <= 0))
        return fail(error, ERROR_USAGE, "--idle-time must be a time with its unit, such as 30s or 5m.");
    worker->where = mount ? mount : url;
    worker->connect = mount ? mount_transport_connect : url_transport_connect;
    return !mount || mountpoint_check(mount, error);
}

int cmd_runner(int argc, char **argv)
{
    g_autofree char *mount = NULL, *name = NULL, *idle_time = NULL;
    g_auto(GStrv) urls = NULL;
    gboolean exit_when_idle = FALSE;
    WorkerOptions worker = {.slots = (int)g_get_num_processors(), .announce = service_announce};
    const GOptionEntry options[] = {
        {"mount", 0, 0, G_OPTION_ARG_FILENAME, &mount, "Take runs from the grader mounted here", "MNT"},
        {"url", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &urls,
         "Take runs from the grader at this address; of several, from whichever answers", "URL"},
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &name, "The runner's name (default: the host's, or the certificate's)",
         "NAME"},
        {"slots", 0, 0, G_OPTION_ARG_INT, &worker.slots, "Runs to grade at once (default: one per core)", "N"},
        {"exit-when-idle", 0, 0, G_OPTION_ARG_NONE, &exit_when_idle, "Exit once there has been no work for a while"},
        {"idle-time", 0, 0, G_OPTION_ARG_FILENAME, &idle_time, "How long that is (default: " USUAL_IDLE_TIME ")",
         "TIME"},
        {NULL},
    };
    const Usage usage = {
        "",
        "Grades a grader's runs on this machine. SIGTERM or Ctrl-C lets the runs in hand finish; a second one does "
        "not.",
        "gradefs runner --mount /tmp/g\n  gradefs runner --url https://grader:21680 --certs certs/runner1",
        0,
        0,
        options,
        (const char *const[]){"certs", "cache", "log_level", NULL},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    g_autofree char *url = urls ? g_strjoinv(",", urls) : NULL;
    if (!settings || !check_options(&worker, mount, url,
                                    idle_time        ? idle_time
                                    : exit_when_idle ? USUAL_IDLE_TIME
                                                     : NULL,
                                    &error))
        return cli_fail(error);
    worker.name = name;
    worker.beat = MIN(G_TIME_SPAN_SECOND / 2, settings->result_deadline / 4);
    log_setup(settings->log_level, true);
    return worker_run(&worker, settings, &error) ? 0 : cli_fail(error);
}
