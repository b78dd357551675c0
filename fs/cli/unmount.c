/* gradefs unmount */
#include "fs/cli/cli.h"
#include "fs/fuse/mountpoint.h"

int cmd_unmount(int argc, char **argv)
{
    const Usage usage = {
        "MNT", "Stops the grader on MNT cleanly, and returns when it is gone. Unfinished runs wait for the next start.",
        "gradefs unmount /tmp/g", 1, 1};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    return settings && mountpoint_unmount(argv[1], &error) ? 0 : cli_fail(error);
}
