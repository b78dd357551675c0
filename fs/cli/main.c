/* The table of commands, and choosing one. */
#include <signal.h>
#include <stdio.h>

#include "fs/cli/cli.h"
#include "grader/base/log.h"

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for the daemon's own child processes */
} Command;

static const Command COMMANDS[] = {
    {"mount", cmd_mount, "Start the grader as a file system, or mount a remote one"},
    {"unmount", cmd_unmount, "Stop it cleanly"},
    {"serve", cmd_serve, "Start the grader without a mount"},
    {"submit", cmd_submit, "Submit files to a mount or a URL, and wait for their verdicts"},
    {"runner", cmd_runner, "Grade runs from a mount or a URL"},
    {"judge", cmd_judge, "Grade files against a problem, with no daemon"},
    {"new", cmd_new, "Write a small working exercise to start from"},
    {"mark", cmd_mark, "Mark a class, from a course site's export to marks that upload"},
    {"verify", cmd_verify, "Check a package's solutions against their expected results"},
    {"stress", cmd_stress, "Look for an input on which a solution is wrong, and save it as a case"},
    {"compare", cmd_compare, "Compare an output with the expected one"},
    {"batch", cmd_batch, "Grade sharded batches, safely across crashes"},
    {"top", cmd_top, "Watch the queue, the runners and the latest verdicts"},
    {"changes", cmd_changes, "List the runs whose result a rejudge changed"},
    {"accounts", cmd_accounts, "Make, reset and disable passwords for the site, and print slips"},
    {"certs", cmd_certs, "Make and revoke certificates"},
    {"fsck", cmd_fsck, "Check a state folder"},
    {"backup", cmd_backup, "Copy a state folder, also while it is in use"},
    {"restore", cmd_restore, "Make a state folder from a replica or a backup"},
    {"recover", cmd_recover, "Go on after the database has lost work, reusing no run id"},
    {"doctor", cmd_doctor, "Say what this machine enforces and which languages it has"},
    {"embedded-runner", cmd_embedded, NULL},
    {"embedded-notifier", cmd_notifier, NULL},
    {NULL},
};

static void print_commands(FILE *out)
{
    fputs("Usage: gradefs COMMAND [OPTION...]\n\nA grader for contests and courses whose state is a file system.\n\n",
          out);
    for (const Command *command = COMMANDS; command->summary; command++)
        fprintf(out, "  %-9s %s\n", command->name, command->summary);
    fputs("\nExample:\n  gradefs mount /tmp/g --problems examples/problems\n  cp sum.alice.c /tmp/g/queue/new/\n"
          "  cat /tmp/g/wait/sum.alice.c\n\nEach command has --help.\n",
          out);
}

static int refuse_command(const char *name)
{
    const char *names[G_N_ELEMENTS(COMMANDS)] = {NULL};
    for (size_t i = 0; COMMANDS[i].summary; i++)
        names[i] = COMMANDS[i].name;
    return cli_refuse_command("gradefs", name, names);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_commands(stderr);
        return 2;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_commands(stdout);
        return 0;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("gradefs " GRADEFS_VERSION);
        return 0;
    }
    for (const Command *command = COMMANDS; command->name; command++) {
        if (g_str_equal(command->name, argv[1])) {
            g_autofree char *name = g_strconcat("gradefs ", command->name, NULL);
            g_set_prgname(name);
            return command->run(argc - 1, argv + 1);
        }
    }
    return refuse_command(argv[1]);
}

/* GLib's own printing would recode --help for the C locale. */
static void print_unchanged(const char *text)
{
    fputs(text, stdout);
}

int main(int argc, char **argv)
{
    g_set_print_handler(print_unchanged);
    log_setup(LOG_LEVEL_INFO, false);
    signal(SIGPIPE, SIG_IGN);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fputs("gradefs: The output could not be written in full.\n", stderr);
        return EXIT_OTHER;
    }
    return status;
}
