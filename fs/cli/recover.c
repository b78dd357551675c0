/* gradefs recover */
#include "grader/audit/recover.h"

#include <stdio.h>

#include "fs/cli/cli.h"
#include "fs/cli/copying.h"

/* Leaves room for the runs to come, also where ids are read as doubles. */
#define MAX_LAST_RUN G_GINT64_CONSTANT(1000000000000000)

int cmd_recover(int argc, char **argv)
{
    g_autofree char *ledger = NULL;
    Recovery recovery = {.report = copying_print_loss};
    const Usage usage = {
        .arguments = "STATE",
        .summary =
            "Lets a grader go on after its database has lost acknowledged work, or after a backup was restored.\n"
            "Lists what is lost, and sees that no run id is given out twice. The grader must be stopped.",
        .example = "gradefs recover restored --ledger damaged/ledger.jsonl",
        .least = 1,
        .most = 1,
        .options = (const GOptionEntry[]){{"ledger", 0, 0, G_OPTION_ARG_FILENAME, &ledger,
                                           "A ledger that is newer than the restored backup", "FILE"},
                                          {"last-run", 0, 0, G_OPTION_ARG_INT64, &recovery.last_run,
                                           "Without a ledger: an id above any that was given out", "N"},
                                          {NULL}},
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings)
        return cli_fail(error);
    if (recovery.last_run < 0 || recovery.last_run > MAX_LAST_RUN) {
        fail(&error, ERROR_USAGE, "--last-run must be from 0 to %" G_GINT64_FORMAT ".", MAX_LAST_RUN);
        return cli_fail(error);
    }
    recovery.newer_ledger = ledger;
    if (!recover_state(argv[1], &recovery, &error))
        return cli_fail(error);
    printf("recovered: lost_lines=%" G_GINT64_FORMAT " next_run=%" G_GINT64_FORMAT "\n", recovery.lost_lines,
           recovery.next_run);
    return 0;
}
