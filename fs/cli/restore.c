/* gradefs restore */
#include "grader/audit/restore.h"

#include <stdio.h>

#include "fs/cli/cli.h"
#include "fs/cli/copying.h"

int cmd_restore(int argc, char **argv)
{
    g_autofree char *ledger = NULL;
    Restore restore = {.recovery = {.report = copying_print_loss}};
    const Usage usage = {
        .arguments = "REPLICA STATE",
        .summary = "Makes the state folder STATE from a replica, which is a folder or a URL, or from a backup.\n"
                   "Says how far it reaches, and skips the run ids and attempt numbers that may have been used since.\n"
                   "STATE must be new or empty. Exits with 1 if the copy is damaged.",
        .example = "gradefs restore /mnt/other/replica /var/lib/gradefs",
        .least = 2,
        .most = 2,
        .options = (const GOptionEntry[]){{"ledger", 0, 0, G_OPTION_ARG_FILENAME, &ledger,
                                           "A newer ledger, from which to list what is lost", "FILE"},
                                          {NULL}},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings || !settings_set(settings, "replica", *argv[1] ? argv[1] : ".", &error))
        return cli_fail(error);
    if (!copying_begin(&restore.findings, &error))
        return cli_fail(error);
    restore.recovery.newer_ledger = ledger;
    bool made = restore_state(settings->replica, argv[2], &restore, &error);
    g_autofree char *time = restore.time;
    if (!made)
        return copying_fail(error);
    if (restore.findings.faults)
        return EXIT_NEGATIVE;
    if (time)
        g_message("%s holds everything up to line %" G_GINT64_FORMAT " of the ledger, of %s. Anything later is lost.",
                  argv[2], restore.seq, time);
    printf("restored: seq=%" G_GINT64_FORMAT " time=%s runs=%" G_GINT64_FORMAT " next_run=%" G_GINT64_FORMAT "\n",
           restore.seq, time ?: "none", restore.findings.runs, restore.recovery.next_run);
    return 0;
}
