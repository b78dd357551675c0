/* The hidden commands of the daemon's own child processes. */
#include "runner/worker/embedded.h"

#include <sys/prctl.h>

#include "fs/cli/cli.h"
#include "fs/fuse/notifier.h"

int cmd_embedded(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return embedded_run(&error) ? 0 : cli_fail(error);
}

int cmd_notifier(int argc, char **argv)
{
    if (argc != 2 || prctl(PR_SET_NAME, "gradefs-notify") != 0)
        return EXIT_OTHER;
    notifier_serve(argv[1]);
    return 0;
}
