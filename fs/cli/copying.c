/* Printing the findings of a copy, and the signals that interrupt it. */
#include "fs/cli/copying.h"

#include <signal.h>
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/base/text.h"

static atomic_int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

/* The first signal lets the command remove its unfinished copy, and the second ends it at once. */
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

bool copying_begin(Findings *findings, GError **error)
{
    *findings = (Findings){.report = print_fault, .stop = &caught_signal};
    return catch_signals(error);
}

int copying_fail(const GError *error)
{
    /* Whoever started the command learns that the signal ended it. */
    if (caught_signal)
        raise(caught_signal);
    return cli_fail(error);
}

void copying_print_loss(const char *sentence, void *data)
{
    g_autofree char *shown = text_visible(sentence, -1);
    puts(shown);
}
