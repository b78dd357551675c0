/* From the zygote's child to the program: cgroup, limits, streams, user, exec.
 * A failure in the child is reported like any other, by require, and gradefs then gives up the box. */
#include <errno.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

enum {
    ZYGOTE_PROCESSES = 2,
    BUSY_FILE_TRIES = 10000,
};

typedef struct {
    const Zygote *zygote;
    const Request *request;
    const int *streams;
    const char *cwd;
    char **argv, **env;
} Launch;

static void set_limits(const Launch *launch)
{
    const Request *request = launch->request;
    const struct {
        int resource;
        rlim_t most;
    } limits[] = {
        {RLIMIT_CPU, request->cpu_seconds},
        {RLIMIT_AS, request->address_space},
        {RLIMIT_FSIZE, request->file_size},
        /* In a user namespace, the zygote is the same user as the program. */
        {RLIMIT_NPROC, request->processes + (launch->zygote->setup.uid ? 0 : ZYGOTE_PROCESSES)},
        /* The memory limit bounds it. glibc would give each thread a stack of any finite figure. */
        {RLIMIT_STACK, RLIM_INFINITY},
        {RLIMIT_DATA, RLIM_INFINITY},
        /* Too small for a core file, and unlike 0 it also keeps the host's core handler from being run. */
        {RLIMIT_CORE, 1},
        {RLIMIT_NOFILE, 1024},
        {RLIMIT_SIGPENDING, 1024},
        {RLIMIT_MEMLOCK, 0},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        struct rlimit limit;
        require(getrlimit(limits[i].resource, &limit) == 0, "read resource limit %d", limits[i].resource);
        limit.rlim_cur = limit.rlim_max = limits[i].most < limit.rlim_max ? limits[i].most : limit.rlim_max;
        require(setrlimit(limits[i].resource, &limit) == 0, "set resource limit %d", limits[i].resource);
    }
}

/* A thread that moves itself through `tasks` avoids the global lock that cgroup.procs takes. */
static void join_groups(const Zygote *zygote)
{
    for (int i = 0; zygote->setup.cgroup_version == 1 && i < MAX_PASSED_FDS; i++)
        require(write(zygote->group_fds[i], "0", 1) == 1, "join the box's cgroup");
}

static void keep_on_processor(int processor, uint64_t key)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    /* EINVAL: the processor has just been taken away from us. */
    require(syscall(SYS_sched_setaffinity, 0, sizeof set, &set, 0, 0, key) == 0 || errno == EINVAL,
            "choose a processor");
}

/* A file just written is busy for as long as a child that another thread of gradefs is spawning holds it. */
static void execute(const Launch *launch)
{
    for (int tries = 0; tries < BUSY_FILE_TRIES; tries++) {
        execve(launch->argv[0], launch->argv, launch->env);
        if (errno != ETXTBSY)
            return;
        usleep(1000);
    }
}

static int become_program(void *data)
{
    const Launch *launch = data;
    const Setup *setup = &launch->zygote->setup;
    sigset_t none;
    sigemptyset(&none);
    join_groups(launch->zygote);
    if (launch->request->processor >= 0)
        keep_on_processor(launch->request->processor, setup->key);
    /* Its own process group, or kill(0, ...) would reach the keeper. A session would cost a scheduler group too. */
    require(setpgid(0, 0) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0, "detach the program");
    set_limits(launch);
    if (setup->uid)
        require(setresgid(setup->uid, setup->uid, setup->uid) == 0 &&
                    setresuid(setup->uid, setup->uid, setup->uid) == 0,
                "become user %u", setup->uid);
    require(chdir(launch->cwd) == 0, "enter %s", launch->cwd);
    for (int fd = 0; fd < 3; fd++)
        require(dup2(launch->streams[fd], fd) == fd, "connect the program's streams");
    execute(launch);
    require(false, "start %s", launch->argv[0]);
    return 1;
}

/* Lists `count` words, ending the list with NULL, and returns what follows them. */
static char *split_words(char *words, int count, char **list)
{
    for (int i = 0; i < count; i++, words += strlen(words) + 1)
        list[i] = words;
    list[count] = NULL;
    return words;
}

static Launch launch_new(const Zygote *zygote, Packet *packet, const int streams[3])
{
    static char *list[MAX_WORDS + 2];
    const Request *request = &packet->request;
    Launch launch = {zygote, request, streams, packet->words, list, list + request->argument_count + 1};
    char *variables = split_words(packet->words + strlen(packet->words) + 1, request->argument_count, launch.argv);
    split_words(variables, request->variable_count, launch.env);
    return launch;
}

void program_become(const Zygote *zygote, Packet *packet, const int streams[3])
{
    Launch launch = launch_new(zygote, packet, streams);
    _exit(become_program(&launch));
}

/* Under v2, moving a process takes milliseconds, so it is created in its group. */
pid_t program_fork_into_group(const Zygote *zygote, uint64_t flags)
{
    struct clone_args how = {
        .flags = flags | CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = zygote->group_fds[0]};
    return syscall(SYS_clone3, &how, sizeof how, 0, 0, 0, zygote->setup.key);
}

static pid_t clone_sharing_memory(Launch *launch)
{
    static _Alignas(16) char stack[64 * 1024];
    return clone(become_program, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, launch);
}

void program_choose_pid(const Zygote *zygote, pid_t pid)
{
    char last = (char)('0' + pid - 1);
    require(zygote->last_pid < 0 || pwrite(zygote->last_pid, &last, 1, 0) == 1, "reset process ids");
}

void program_clear_signal(const Zygote *zygote)
{
    struct signalfd_siginfo signal;
    require(read(zygote->child_signals, &signal, sizeof signal) > 0 || errno == EAGAIN, "learn of an ended process");
}

pid_t program_start(const Zygote *zygote, Packet *packet, const int streams[3])
{
    Launch launch = launch_new(zygote, packet, streams);
    program_choose_pid(zygote, PROGRAM_PID);
    bool is_v2 = zygote->setup.cgroup_version == 2;
    pid_t pid = is_v2 ? program_fork_into_group(zygote, CLONE_VFORK) : clone_sharing_memory(&launch);
    if (pid == 0)
        _exit(become_program(&launch));
    require(pid > 0, "create the program's process");
    return pid;
}
