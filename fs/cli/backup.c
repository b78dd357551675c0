/* gradefs backup */
#include "grader/audit/backup.h"

#include "fs/cli/cli.h"
#include "fs/cli/copying.h"

int cmd_backup(int argc, char **argv)
{
    const Usage usage = {
        "STATE DEST",
        "Copies a state folder as it is at one moment, also while the grader runs, and checks the copy "
        "as fsck does.\nDEST must be new or empty, and appears whole and sound or not at all. Exits with 1 if "
        "the copy is damaged.\nTo restore, see gradefs restore.",
        "gradefs backup ~/.local/state/gradefs backups/monday", 2, 2};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    Findings found = {0};
    if (!settings || !copying_begin(&found, &error))
        return cli_fail(error);
    if (!backup_make(argv[1], argv[2], &found, &error))
        return copying_fail(error);
    if (found.faults)
        return EXIT_NEGATIVE;
    g_message("%s holds everything up to line %" G_GINT64_FORMAT " of the ledger.", argv[2], found.lines);
    return 0;
}
