/* The zygote's start: from whatever state gradefs was in, to a confined pid 1. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

enum {
    REMOVAL_TRIES = 1000,
};

/* By the raw call, because glibc refuses to touch the two signals that it reserves. */
static void reset_signals(void)
{
    static const unsigned long DEFAULT_ACTION[8];
    for (int number = 1; number < NSIG; number++)
        if (number != SIGKILL && number != SIGSTOP)
            require(syscall(SYS_rt_sigaction, number, DEFAULT_ACTION, NULL, NSIG / 8) == 0, "reset signal %d", number);
}

static void write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    require(fd >= 0 && write(fd, text, strlen(text)) >= 0 && close(fd) == 0, "write %s", path);
}

static void forget_parent(void)
{
    require(close_range(SOCKET_FD + 1, ~0U, 0) == 0 && fcntl(SOCKET_FD, F_SETFD, FD_CLOEXEC) == 0,
            "close inherited descriptors");
    require(setsid() >= 0 && chdir("/") == 0 && prctl(PR_SET_NAME, "gradefs-box") == 0, "detach from the runner");
    require(prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) == 0, "drop ambient capabilities");
    /* A service may be exempt from the out-of-memory killer, on which the memory limit depends. */
    write_file("/proc/self/oom_score_adj", "1000");
    reset_signals();
    umask(022);
}

static void map_id(const char *path, unsigned outer)
{
    char line[32];
    snprintf(line, sizeof line, "%d %u 1", INNER_ID, outer);
    write_file(path, line);
}

static void enter_user_namespace(void)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    require(unshare(CLONE_NEWUSER) == 0, "create a user namespace");
    write_file("/proc/self/setgroups", "deny");
    map_id("/proc/self/uid_map", uid);
    map_id("/proc/self/gid_map", gid);
}

static void enter_namespaces(const Setup *setup)
{
    if (setup->uid)
        require(setgroups(0, NULL) == 0, "drop supplementary groups");
    else
        enter_user_namespace();
    require(unshare(CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS) == 0, "create namespaces");
    require(sethostname(BOX_HOST_NAME, strlen(BOX_HOST_NAME)) == 0, "name the box");
}

/* The keeper's whole job. It does it even if gradefs was killed. */
static int clean_up_after(pid_t init, pid_t warm_parent, const Setup *setup)
{
    bool clean = close_range(0, ~0U, 0) == 0;
    clean &= TEMP_FAILURE_RETRY(waitpid(init, NULL, 0)) == init;
    if (warm_parent > 0)
        clean &= kill(warm_parent, SIGKILL) == 0 && TEMP_FAILURE_RETRY(waitpid(warm_parent, NULL, 0)) == warm_parent;
    for (int i = 0; i < MAX_GROUP_FOLDERS && setup->group_folders[i][0]; i++)
        for (int tries = 0; rmdir(setup->group_folders[i]) != 0 && errno == EBUSY && tries < REMOVAL_TRIES; tries++)
            usleep(1000);
    return !clean;
}

static int watch_children(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    require(fd >= 0 && sigprocmask(SIG_SETMASK, &signals, NULL) == 0, "watch for ended programs");
    return fd;
}

int main(int argc, char **argv)
{
    static Zygote zygote;
    forget_parent();
    require(packet_receive(SOCKET_FD, &zygote.setup, sizeof zygote.setup, zygote.group_fds) > 0, "read the setup");
    enter_namespaces(&zygote.setup);
    pid_t warm_parent = *zygote.setup.hidden_from_warm_parent ? warm_fork_parent(&zygote) : 0;
    require(unshare(CLONE_NEWPID) == 0, "create namespaces");
    pid_t init = fork();
    require(init >= 0, "start the box's first process");
    if (init > 0)
        return clean_up_after(init, warm_parent, &zygote.setup);

    int proc = root_enter(argv + 1);
    zygote.last_pid = openat(proc, "sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
    zygote.child_signals = watch_children();
    zygote.forbidden_calls = filter_load(&zygote.setup);
    require(packet_send(SOCKET_FD, &(Reply){0}, sizeof(Reply), &proc, 1) && close(proc) == 0, "report readiness");
    serve(&zygote);
}
