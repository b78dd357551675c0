/* gradefs backup */
#include "grader/audit/backup.h"

#include <signal.h>

#include "fs/cli/cli.h"
#include "grader/base/text.h"

static atomic_int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

/* The first signal lets the backup remove its unfinished copy, and the second ends it at once. */
static bool catch_signals(GError **error)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        struct sigaction before;
        if (sigaction(SIGNALS[i], NULL, &before) != 0)
            return fail_errno(error, "Cannot catch signals");
        /* As under nohup. */
        if (before.sa_handler == SIG_IGN)
            continue;
        if (sigaction(SIGNALS[i], &action, NULL) != 0)
            return fail_errno(error, "Cannot catch signals");
    }
    return true;
}

static void print_fault(const char *sentence, bool is_fault, void *data)
{
    g_autofree char *shown = text_visible(sentence, -1);
    g_message("%s", shown);
}

int cmd_backup(int argc, char **argv)
{
    const Usage usage = {
        "STATE DEST",
        "Copies a state folder as it is at one moment, also while the grader runs, and checks the copy "
        "as fsck does.\nDEST must be new, and appears whole and sound or not at all. Exits with 1 if "
        "the copy is damaged.\nTo restore, see gradefs recover.",
        "gradefs backup ~/.local/state/gradefs backups/monday", 2, 2};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = cli_parse(&usage, &argc, &argv, &error);
    if (!settings || !catch_signals(&error))
        return cli_fail(error);
    Findings found = {.report = print_fault, .stop = &caught_signal};
    if (!backup_make(argv[1], argv[2], &found, &error)) {
        /* Whoever started the command learns that the signal ended it. */
        if (caught_signal)
            raise(caught_signal);
        return cli_fail(error);
    }
    if (found.faults)
        return EXIT_NEGATIVE;
    g_message("%s holds everything up to line %" G_GINT64_FORMAT " of the ledger.", argv[2], found.lines);
    return 0;
}
