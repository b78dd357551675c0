/* What every command shares: options, --help, settings, messages and exit statuses.
 * Results go to stdout; messages and progress go to stderr. */
#pragma once

#include "grader/base/error.h"
#include "grader/base/settings.h"

/* Besides 0, and those that error_exit_status gives. */
enum {
    EXIT_NEGATIVE = 1, /* a check came out negative */
    EXIT_OTHER = 4,
    EXIT_DRILL = 9,
};

typedef struct {
    const char *arguments; /* "PROBLEM SOURCE..." */
    const char *summary;
    const char *example;
    int least, most; /* how many arguments; a `most` of -1 is any number */
    const GOptionEntry *options;
    const char *const *settings; /* keys that are flags too, such as "state"; NULL-terminated */
} Usage;

/* Parses a command's line, whose argv[0] is its name, and leaves the arguments in argv[1] and on. Returns the settings,
 * from the configuration file, --set and the flags. Use G_OPTION_ARG_FILENAME for text, as it converts nothing. */
Settings *cli_parse(const Usage *usage, int *argc, char ***argv, GError **error);

/* Sets *time, in microseconds, from an option's text if there is one: "1.5s", or a number of seconds. */
bool cli_parse_time(const char *option, const char *text, gint64 *time, GError **error);

/* Prints the error and returns its exit status. */
int cli_fail(const GError *error);

/* These suggest the nearest: of the `known` commands of `parent`, or of the files beside `path`. */
int cli_refuse_command(const char *parent, const char *word, const char *const *known);
bool cli_refuse_missing(const char *what, const char *path, GError **error);

/* Whether `fd` is a terminal that takes progress lines; and one that takes colour too (NO_COLOR is not set). */
bool cli_is_terminal(int fd);
bool cli_has_colour(int fd);

int cmd_accounts(int argc, char **argv);
int cmd_backup(int argc, char **argv);
int cmd_batch(int argc, char **argv);
int cmd_certs(int argc, char **argv);
int cmd_changes(int argc, char **argv);
int cmd_compare(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_embedded(int argc, char **argv);
int cmd_fsck(int argc, char **argv);
int cmd_judge(int argc, char **argv);
int cmd_mark(int argc, char **argv);
int cmd_mount(int argc, char **argv);
int cmd_new(int argc, char **argv);
int cmd_notifier(int argc, char **argv);
int cmd_recover(int argc, char **argv);
int cmd_restore(int argc, char **argv);
int cmd_runner(int argc, char **argv);
int cmd_serve(int argc, char **argv);
int cmd_stress(int argc, char **argv);
int cmd_submit(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_unmount(int argc, char **argv);
int cmd_verify(int argc, char **argv);
