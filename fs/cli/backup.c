/* gradefs backup */
#include "grader/audit/backup.h"

#include "fs/cli/cli.h"

int cmd_backup(int argc, char **argv)
{
    const Usage usage = {"STATE DEST",
                         "Copies a state folder as it is at one moment, also while the grader runs. DEST must be new, "
                         "and appears\nwhole or not at all. To restore, start the grader with --state DEST.",
                         "gradefs backup ~/.local/state/gradefs backups/monday && gradefs fsck backups/monday", 2, 2};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    gint64 lines = 0;
    if (!settings || !backup_make(argv[1], argv[2], &lines, &error))
        return cli_fail(error);
    g_message("%s holds everything up to line %" G_GINT64_FORMAT " of the ledger.", argv[2], lines);
    return 0;
}
