/* The life of the box's pid 1: one request at a time, and no process left over from a run. */
#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "runner/sandbox/zygote/zygote.h"

static int64_t now(void)
{
    struct timespec time;
    require(clock_gettime(CLOCK_MONOTONIC, &time) == 0, "read the clock");
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static size_t receive(Packet *packet, int fds[MAX_PASSED_FDS])
{
    ssize_t size = packet_receive(SOCKET_FD, packet, sizeof *packet, fds);
    if (size <= 0)
        _exit(0);
    return size;
}

static void close_streams(const int streams[3])
{
    for (int i = 0; i < 3; i++)
        require(close(streams[i]) == 0, "close the program's streams");
}

/* Reaps one process, adding what it used to the reply. Returns whether there was one. */
static bool reap(pid_t *program, int options, Reply *reply)
{
    int status;
    struct rusage usage;
    pid_t pid = TEMP_FAILURE_RETRY(wait4(-1, &status, options | __WALL, &usage));
    require(pid >= 0 || errno == ECHILD, "wait for the program");
    if (pid <= 0)
        return false;
    reply->user += usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec;
    reply->sys += usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec;
    if (usage.ru_maxrss * 1024 > reply->memory)
        reply->memory = usage.ru_maxrss * 1024;
    if (pid == *program) {
        reply->status = status;
        *program = 0;
    }
    return true;
}

static void reap_ended(const Zygote *zygote, pid_t *program, Reply *reply)
{
    program_clear_signal(zygote);
    while (*program && reap(program, WNOHANG, reply))
        continue;
}

/* Libraries open these to list the machine's interfaces or to sort its addresses, and do without if they cannot. */
static bool is_for_asking_the_kernel(const struct seccomp_data *socket_call)
{
    uint64_t family = socket_call->args[0];
    uint64_t type = socket_call->args[1] & ~(uint64_t)(SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (family == AF_INET || family == AF_INET6)
        return type == SOCK_DGRAM;
    return family == AF_NETLINK;
}

/* The number of the call that a process is held in, or -1 if there is nothing to hold against it.
 * ENOENT means that a signal has taken the process out of the call. */
static int take_forbidden_call(const Zygote *zygote, const Request *request)
{
    int listener = zygote->forbidden_calls;
    struct seccomp_notif held = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &held) != 0) {
        require(errno == ENOENT, "learn of a forbidden call");
        return -1;
    }
    if (held.data.nr != SYS_socket)
        return held.data.nr;
    if (!request->probes_network && !is_for_asking_the_kernel(&held.data))
        return held.data.nr;
    struct seccomp_notif_resp refusal = {.id = held.id, .error = -EAFNOSUPPORT};
    require(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &refusal) == 0 || errno == ENOENT, "refuse a socket");
    return -1;
}

/* Until the program ends, makes a forbidden call, or gradefs has something to say: STOP, or that it is gone. */
static void await_end(const Zygote *zygote, const Request *request, pid_t *program, Reply *reply)
{
    struct pollfd events[] = {{zygote->child_signals, POLLIN}, {zygote->forbidden_calls, POLLIN}, {SOCKET_FD, POLLIN}};
    while (*program && reply->call < 0 && !events[2].revents) {
        require(TEMP_FAILURE_RETRY(poll(events, 3, -1)) > 0, "watch the program");
        if (events[1].revents & POLLIN)
            reply->call = take_forbidden_call(zygote, request);
        if (events[0].revents)
            reap_ended(zygote, program, reply);
    }
}

static void answer_run(const Zygote *zygote, Packet *packet, const int streams[3])
{
    Reply reply = {.call = -1};
    int64_t start = now();
    pid_t program =
        zygote->warm_arguments ? warm_start_program(zygote, packet, streams) : program_start(zygote, packet, streams);
    close_streams(streams);
    await_end(zygote, &packet->request, &program, &reply);
    reply.wall = now() - start;

    /* All of the namespace at once: no fork can outrun it. */
    require(kill(-1, SIGKILL) == 0 || errno == ESRCH, "kill the program");
    while (reap(&program, 0, &reply))
        continue;
    require(packet_send(SOCKET_FD, &reply, sizeof reply, NULL, 0), "report on the run");
}

static void answer_warm(Zygote *zygote, const Packet *packet, size_t size, const int streams[3])
{
    int64_t start = now();
    warm_start_parent(zygote, packet, size, streams);
    Reply reply = {.wall = now() - start};
    close_streams(streams);
    require(packet_send(SOCKET_FD, &reply, sizeof reply, NULL, 0), "report on the warm start");
}

static void answer_scratch(const Zygote *zygote, const Request *request)
{
    int folder = root_renew_scratch(zygote, request);
    require(packet_send(SOCKET_FD, &(Reply){0}, sizeof(Reply), &folder, 1) && close(folder) == 0, "hand over /tmp");
}

void serve(Zygote *zygote)
{
    static Packet packet;
    require(getpid() == 1, "serve from outside a process namespace");
    for (;;) {
        int fds[MAX_PASSED_FDS];
        size_t size = receive(&packet, fds);
        if (packet.request.kind == REQUEST_RUN)
            answer_run(zygote, &packet, fds);
        else if (packet.request.kind == REQUEST_WARM)
            answer_warm(zygote, &packet, size, fds);
        else if (packet.request.kind == REQUEST_SCRATCH)
            answer_scratch(zygote, &packet.request);
    }
}
