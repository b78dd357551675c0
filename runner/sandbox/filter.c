/* Which system calls a program may make. What is not named here fails with ENOSYS. */
#include "runner/sandbox/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "grader/base/file.h"

#define ALLOW SCMP_ACT_ALLOW
#define FORBID SCMP_ACT_NOTIFY    /* the zygote ends the run */
#define PRETEND SCMP_ACT_ERRNO(0) /* succeeds, and does nothing */

/* clang-format off */
#define IS(argument, value) {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value}
#define IS_NOT(argument, value) {argument, SCMP_CMP_NE, value}
#define HAS(argument, mask, value) {argument, SCMP_CMP_MASKED_EQ, mask, value}
/* clang-format on */

#define NEW_NAMESPACES                                                                                                 \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)

typedef struct {
    uint32_t action;
    const char *calls;
    struct scmp_arg_cmp first, second; /* optional conditions */
} Rule;

static const Rule RULES[] = {
    /* Memory. Not memfd_create, which no limit but a cgroup's would bound. */
    {ALLOW, "brk mmap munmap mremap mprotect madvise msync membarrier"},
    /* Files, of which only those in the scratch folder can change. Not extended attributes. */
    {ALLOW, "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile open openat creat "
            "close close_range dup dup2 dup3 pipe pipe2 stat fstat lstat newfstatat statx statfs fstatfs access "
            "faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir "
            "unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod mknodat chmod fchmod "
            "fchmodat chown fchown lchown fchownat umask utime utimes utimensat truncate ftruncate fallocate fsync "
            "fdatasync"},
    {ALLOW, "fcntl", IS(1, F_DUPFD)},
    {ALLOW, "fcntl", IS(1, F_DUPFD_CLOEXEC)},
    {ALLOW, "fcntl", IS(1, F_GETFD)},
    {ALLOW, "fcntl", IS(1, F_SETFD)},
    {ALLOW, "fcntl", IS(1, F_GETFL)},
    {ALLOW, "fcntl", IS(1, F_SETFL)},
    {ALLOW, "ioctl", IS(1, TCGETS)},
    {ALLOW, "ioctl", IS(1, TIOCGWINSZ)},
    {ALLOW, "ioctl", IS(1, FIONREAD)},
    {ALLOW, "ioctl", IS(1, FIOCLEX)},
    {ALLOW, "ioctl", IS(1, FIONCLEX)},
    /* Standard streams go on blocking, as files do. Node asks that they should not, and then drops at its exit whatever
     * did not fit in the pipe. */
    {PRETEND, "ioctl", IS(1, FIONBIO), {0, SCMP_CMP_LE, STDERR_FILENO}},
    {ALLOW, "ioctl", IS(1, FIONBIO), {0, SCMP_CMP_GT, STDERR_FILENO}},
    /* These two work only on the listener, which only the zygote has. */
    {ALLOW, "ioctl", IS(1, SECCOMP_IOCTL_NOTIF_RECV)},
    {ALLOW, "ioctl", IS(1, SECCOMP_IOCTL_NOTIF_SEND)},
    /* A real lock on a file in /usr would be a channel between boxes. Go's compiler insists on getting its locks. */
    {PRETEND, "flock"},
    {PRETEND, "fcntl", IS(1, F_SETLK)},
    {PRETEND, "fcntl", IS(1, F_SETLKW)},
    /* Advice, and wishes about scheduling, which a program may have but is not granted. */
    {PRETEND, "fadvise64 readahead sync syncfs setpriority sched_setscheduler"},
    /* The answer of a file system that has no extended attributes, which a library that copies a file expects. */
    {SCMP_ACT_ERRNO(ENOTSUP),
     "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr fsetxattr"},
    /* Waiting, time and signals */
    {ALLOW, "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 "
            "eventfd eventfd2 futex nanosleep clock_nanosleep pause sched_yield restart_syscall time gettimeofday "
            "clock_gettime clock_getres times alarm getitimer setitimer timer_create timer_settime timer_gettime "
            "timer_getoverrun timer_delete timerfd_create timerfd_settime timerfd_gettime rt_sigaction "
            "rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack kill tkill tgkill"},
    /* Processes and threads. clone3 hides its flags from a filter; libraries fall back on clone. */
    {ALLOW, "fork vfork execve execveat exit exit_group wait4 waitid set_tid_address set_robust_list rseq arch_prctl "
            "getpid getppid gettid getpgid getpgrp setpgid getsid setsid getuid geteuid getgid getegid getgroups "
            "getresuid getresgid setresuid setresgid capget getrlimit setrlimit getrusage getpriority "
            "sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max "
            "getcpu getrandom uname sysinfo"},
    {ALLOW, "clone", HAS(0, NEW_NAMESPACES, 0)},
    {ALLOW, "prlimit64", IS(0, 0)},
    {ALLOW, "prctl", IS(0, PR_SET_NAME)},
    {ALLOW, "prctl", IS(0, PR_GET_NAME)},
    /* Runtimes talk to their children over socket pairs. glibc tries a local socket, for nscd, and does without. */
    {ALLOW, "socketpair", IS(0, AF_UNIX)},
    {ALLOW, "sendto recvfrom sendmsg recvmsg shutdown getsockname getsockopt"},
    {SCMP_ACT_ERRNO(EACCES), "socket", {0, SCMP_CMP_EQ, AF_UNIX}},
    {FORBID, "socket", IS_NOT(0, AF_UNIX)},
    /* What no solution has a use for */
    {FORBID, "clone", HAS(0, CLONE_NEWUSER, CLONE_NEWUSER)},
    {FORBID, "ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp unshare setns chroot pivot_root open_tree "
             "move_mount fsopen fspick mount_setattr open_by_handle_at bpf perf_event_open userfaultfd add_key "
             "request_key keyctl init_module finit_module delete_module kexec_load kexec_file_load reboot swapon "
             "swapoff acct syslog settimeofday clock_settime sethostname setdomainname iopl ioperm"},
};

/* For the zygote, which passes the key as a sixth argument that none of these calls reads. */
static const char KEYED_CALLS[] = "mount umount2 clone3 sched_setaffinity";
static const char FORBIDDEN_WITHOUT_KEY[] = "mount umount2";

/* libseccomp's calls return a negated errno, and so do these. */
static int add_rule(scmp_filter_ctx context, const Rule *rule)
{
    g_auto(GStrv) calls = g_strsplit(rule->calls, " ", -1);
    int result = 0;
    const struct scmp_arg_cmp conditions[] = {rule->first, rule->second};
    unsigned count = (rule->first.op != 0) + (rule->second.op != 0);
    for (char **call = calls; *call && result == 0; call++)
        result = seccomp_rule_add_array(context, rule->action, seccomp_syscall_resolve_name(*call), count, conditions);
    return result;
}

static int add_rules(scmp_filter_ctx context, uint64_t key)
{
    int result = add_rule(context, &(Rule){ALLOW, KEYED_CALLS, SCMP_A5(SCMP_CMP_EQ, key)});
    if (result == 0)
        result = add_rule(context, &(Rule){FORBID, FORBIDDEN_WITHOUT_KEY, SCMP_A5(SCMP_CMP_NE, key)});
    if (result == 0)
        result = add_rule(context, &(Rule){PRETEND, "sched_setaffinity", SCMP_A5(SCMP_CMP_NE, key)});
    for (size_t i = 0; i < G_N_ELEMENTS(RULES) && result == 0; i++)
        result = add_rule(context, &RULES[i]);
    return result;
}

static int write_filter(uint64_t key, int fd)
{
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    if (!context)
        return -ENOMEM;
    int result = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (result == 0)
        result = add_rules(context, key);
    if (result == 0)
        result = seccomp_export_bpf(context, fd);
    seccomp_release(context);
    return result;
}

static int build(Setup *setup)
{
    g_auto(Fd) fd = memfd_create("filter", MFD_CLOEXEC);
    if (fd < 0 || getrandom(&setup->key, sizeof setup->key, 0) < 0)
        return -errno;
    int result = write_filter(setup->key, fd);
    if (result != 0)
        return result;
    ssize_t size = pread(fd, setup->filter, sizeof setup->filter, 0);
    if (size < 0 || size == sizeof setup->filter)
        return size < 0 ? -errno : -E2BIG;
    setup->filter_length = size / sizeof *setup->filter;
    return 0;
}

bool filter_fill(Setup *setup, GError **error)
{
    static GMutex lock;
    static Setup built;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    int result = built.filter_length ? 0 : build(&built);
    if (result != 0)
        return fail(error, ERROR_FAILED, "Cannot build the system-call filter: %s", g_strerror(-result));
    setup->key = built.key;
    setup->filter_length = built.filter_length;
    memcpy(setup->filter, built.filter, sizeof built.filter);
    return true;
}

void filter_name_call(int number, char *name, size_t size)
{
    char *known = number < 0 ? NULL : seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    g_strlcpy(name, known ? known : "unknown", size);
    free(known);
}
