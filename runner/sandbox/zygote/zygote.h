/* The zygote: a small static program, without GLib, that builds one box and starts programs in it.
 *
 * It is two processes. The keeper (main.c) makes the namespaces, forks, and stays outside only to remove the box's
 * cgroups afterwards. Its child is the box's pid 1: it builds the root (root.c), loads the filter, and answers
 * gradefs (serve.c) by starting programs (program.c). When pid 1 exits, the kernel kills everything in the box.
 * A box for a warm start has a third process; see warm.c. */
#pragma once

#include "runner/sandbox/protocol.h"

/* The same for every program, so that its number says nothing about earlier runs. */
#define PROGRAM_PID 2

typedef struct {
    Setup setup;
    int group_fds[MAX_PASSED_FDS]; /* cgroup v1: each hierarchy's `tasks`. v2: the group's folder. */
    int last_pid;                  /* ns_last_pid, or -1 where the kernel has none */
    int forbidden_calls;           /* the filter's listener, or -1 */
    int child_signals;
    int warm_socket;    /* to the warm parent, if there is one */
    int warm_arguments; /* how many words its command has; 0 until it has started */
} Zygote;

typedef struct {
    Request request;
    char words[MAX_WORDS_SIZE];
} Packet;

/* Unless `ok`, tells gradefs which step failed, with errno, and exits. */
void require(bool ok, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Builds the root from the entries and moves into it. Returns a /proc that, unlike the programs', shows pid 1. */
int root_enter(char **entries);

/* Replaces the scratch folder, and returns the new one. */
int root_renew_scratch(const Zygote *zygote, const Request *request);

/* Confines this process and its children. Returns the listener for their forbidden calls, or -1. */
int filter_load(Setup *setup);

/* Returns once the program has been executed. */
pid_t program_start(const Zygote *zygote, Packet *packet, const int streams[3]);

/* Makes `child_signals` quiet until another child ends. */
void program_clear_signal(const Zygote *zygote);

/* Steps of program_start, for the warm start: the id of the box's next process; a fork, with clone's `flags`, under
 * cgroup v2; and the rest. */
void program_choose_pid(const Zygote *zygote, pid_t pid);
pid_t program_fork_into_group(const Zygote *zygote, uint64_t flags);
_Noreturn void program_become(const Zygote *zygote, Packet *packet, const int streams[3]);

/* The keeper forks the warm parent. Pid 1 starts it, and then has it fork each program. */
pid_t warm_fork_parent(Zygote *zygote);
void warm_start_parent(Zygote *zygote, const Packet *packet, size_t size, const int streams[3]);
pid_t warm_start_program(const Zygote *zygote, Packet *packet, const int streams[3]);

_Noreturn void serve(Zygote *zygote);
