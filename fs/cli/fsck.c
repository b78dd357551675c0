/* gradefs fsck */
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/audit/check.h"
#include "grader/base/text.h"

static void print_finding(const char *sentence, bool is_fault, void *data)
{
    g_autofree char *shown = text_visible(sentence, -1);
    if (is_fault)
        puts(shown);
    else
        g_message("%s", shown);
}

int cmd_fsck(int argc, char **argv)
{
    const Usage usage = {"[STATE]",
                         "Checks a state folder (default: the configured one): the database, every stored file, the "
                         "problems,\nthe ledger's chain, and that they agree. It changes nothing, and the grader may "
                         "be running.\nExits with 1 if it finds a fault.",
                         "gradefs fsck ~/.local/state/gradefs", 0, 1};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    Findings found = {print_finding};
    if (!settings || !check_state(argc > 1 ? argv[1] : settings->state, &found, &error))
        return cli_fail(error);
    if (found.faults) {
        printf("damaged: faults=%" G_GINT64_FORMAT "\n", found.faults);
        return EXIT_NEGATIVE;
    }
    printf("clean: runs=%" G_GINT64_FORMAT " lines=%" G_GINT64_FORMAT " blobs=%" G_GINT64_FORMAT
           " versions=%" G_GINT64_FORMAT "\n",
           found.runs, found.lines, found.blobs, found.versions);
    return 0;
}
