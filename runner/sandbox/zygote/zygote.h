/* The zygote: a small static program, without GLib, that builds one box and starts programs in it.
 *
 * It is two processes. The keeper (main.c) makes the namespaces, forks, and stays outside only to remove the box's
 * cgroups afterwards. Its child is the box's pid 1: it builds the root (root.c), loads the filter, and answers
 * gradefs (serve.c) by starting programs (program.c). When pid 1 exits, the kernel kills everything in the box. */
#pragma once

#include "runner/sandbox/protocol.h"

typedef struct {
    Setup setup;
    int group_fds[MAX_PASSED_FDS]; /* cgroup v1: each hierarchy's `tasks`. v2: the group's folder. */
    int last_pid;                  /* ns_last_pid, or -1 where the kernel has none */
    int forbidden_calls;           /* the filter's listener, or -1 */
    int child_signals;
} Zygote;

/* Unless `ok`, tells gradefs which step failed, with errno, and exits. */
void require(bool ok, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Builds the root from the entries and moves into it. Returns a /proc that, unlike the programs', shows pid 1. */
int root_enter(char **entries);

/* Replaces the scratch folder, and returns the new one. */
int root_renew_scratch(const Zygote *zygote, const Request *request);

/* Returns once the program has been executed. */
pid_t program_start(const Zygote *zygote, const Request *request, char *words, const int streams[3]);

_Noreturn void serve(const Zygote *zygote);
