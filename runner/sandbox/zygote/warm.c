/* The warm start: programs are forked from an interpreter that has started once, the *warm parent*.
 *
 * The keeper forks the warm parent before it makes the box's pid namespace. It shares all the box's other namespaces,
 * its cgroup, user and filter, and only its children are born in the pid namespace. So no program can see it, name it
 * or signal it. It forks twice for each program, which leaves the program a child of pid 1 like any other: the warm
 * parent never learns a program's arguments, streams or end.
 *
 * Pid 1 talks to it over a packet socket, the interpreter's descriptor 3:
 *
 *   the namespaces; Request WARM   ->  Reply, with its filter's listener. It then executes the interpreter.
 *                                  <-  one byte, when it is ready
 *   one byte                       ->  one byte, from its child
 *   one byte, the added arguments,
 *   stdin, stdout and stderr       ->  one byte, from that child's child, once it is pid 1's and has taken these on
 *
 * runner/build/support/warm_start.py is the other side. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

enum {
    START_TIME_MS = 10 * 1000,
};

static _Noreturn void become_warm_parent(Zygote *zygote)
{
    static Packet packet;
    int namespaces[MAX_PASSED_FDS], streams[MAX_PASSED_FDS];
    require(packet_receive(SOCKET_FD, &(char){0}, 1, namespaces) > 0, "learn the box's namespaces");
    require(setns(namespaces[0], CLONE_NEWNS) == 0, "enter the box's root");
    require(setns(namespaces[1], CLONE_NEWPID) == 0, "fork into the box");
    require(packet_receive(SOCKET_FD, &packet, sizeof packet, streams) > 0, "learn the interpreter's command");
    int listener = filter_load(&zygote->setup);
    require(packet_send(SOCKET_FD, &(Reply){0}, sizeof(Reply), &listener, listener >= 0), "hand over the listener");
    program_become(zygote, &packet, streams);
}

pid_t warm_fork_parent(Zygote *zygote)
{
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, "make a socket for the warm start");
    pid_t pid = zygote->setup.cgroup_version == 2 ? program_fork_into_group(zygote, 0) : fork();
    require(pid >= 0, "create the warm parent");
    if (pid == 0) {
        require(dup2(ends[1], SOCKET_FD) == SOCKET_FD && close(ends[0]) == 0, "connect the warm parent");
        become_warm_parent(zygote);
    }
    require(close(ends[1]) == 0, "connect the warm parent");
    zygote->warm_socket = ends[0];
    return pid;
}

static void tell(const Zygote *zygote, const void *data, size_t size, const int *fds, size_t fd_count)
{
    require(packet_send(zygote->warm_socket, data, size, fds, fd_count), "reach the warm parent");
}

/* Returns the descriptor that comes with the next packet, or -1. It gives up if gradefs speaks first, or if a child of
 * pid 1 ends. Until the warm parent is an interpreter, its failures come as replies. */
static int hear(const Zygote *zygote, int timeout_ms)
{
    struct pollfd events[] = {{zygote->warm_socket, POLLIN}, {SOCKET_FD, POLLIN}, {zygote->child_signals, POLLIN}};
    require(TEMP_FAILURE_RETRY(poll(events, 3, timeout_ms)) >= 0, "wait for the warm parent");
    errno = ETIMEDOUT;
    require(events[0].revents, "wait for the warm parent");
    Reply reply = {0};
    int fds[MAX_PASSED_FDS];
    errno = EPIPE;
    ssize_t size = packet_receive(zygote->warm_socket, &reply, sizeof reply, fds);
    require(size > 0, "hear from the warm parent");
    errno = reply.error;
    require(size != sizeof reply || reply.error == 0, "%s", reply.step);
    return fds[0];
}

static void pass_namespaces(const Zygote *zygote)
{
    const int fds[] = {open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC),
                       open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC)};
    require(fds[0] >= 0 && fds[1] >= 0, "open the box's namespaces");
    tell(zygote, "n", 1, fds, 2);
    require(close(fds[0]) == 0 && close(fds[1]) == 0, "close the box's namespaces");
}

/* The submission's folder is covered meanwhile, so whatever the command is, the warm parent runs none of it. */
void warm_start_parent(Zygote *zygote, const Packet *packet, size_t size, const int streams[3])
{
    const char *hidden = zygote->setup.hidden_from_warm_parent;
    uint64_t key = zygote->setup.key;
    errno = ENOSYS;
    require(zygote->last_pid >= 0, "choose process ids");
    require(syscall(SYS_mount, "cover", hidden, "tmpfs", MS_RDONLY, NULL, key) == 0, "cover %s", hidden);
    pass_namespaces(zygote);
    tell(zygote, packet, size, streams, 3);
    zygote->forbidden_calls = hear(zygote, START_TIME_MS);
    hear(zygote, START_TIME_MS);
    require(syscall(SYS_umount2, hidden, MNT_DETACH, 0, 0, 0, key) == 0, "uncover %s", hidden);
    zygote->warm_arguments = packet->request.argument_count;
}

static char *skip_words(char *words, int count)
{
    for (int i = 0; i < count; i++)
        words += strlen(words) + 1;
    return words;
}

pid_t warm_start_program(const Zygote *zygote, Packet *packet, const int streams[3])
{
    program_clear_signal(zygote); /* of the last run's processes */
    program_choose_pid(zygote, PROGRAM_PID + 1);
    tell(zygote, "f", 1, NULL, 0);
    hear(zygote, -1);

    /* The first word is the working directory. The NUL before the added arguments keeps the packet from being empty. */
    char *added = skip_words(packet->words, 1 + zygote->warm_arguments);
    char *end = skip_words(added, packet->request.argument_count - zygote->warm_arguments);
    program_choose_pid(zygote, PROGRAM_PID);
    tell(zygote, added - 1, end - added + 1, streams, 3);
    hear(zygote, -1);
    return PROGRAM_PID;
}
