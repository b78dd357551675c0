/* Starting the zygote from the copy inside gradefs, talking to it, and ending it. */
#include "runner/sandbox/box.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "grader/base/error.h"
#include "runner/sandbox/filter.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* How much later than the program the keeper may die of one round of signals. */
#define KEEPER_LAG_MS 500

extern const char zygote_image[], zygote_image_end[];

/* Linux 6.3 and later may need MFD_EXEC; earlier ones refuse it. The result is clear of the zygote's descriptors. */
static Fd load_image(void)
{
    const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    g_auto(Fd) fd = memfd_create("gradefs-box", flags | MFD_EXEC);
    if (fd < 0 && errno == EINVAL)
        fd = memfd_create("gradefs-box", flags);
    if (fd < 0 || !fd_write_all(fd, zygote_image, zygote_image_end - zygote_image) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0)
        return -1;
    return fcntl(fd, F_DUPFD_CLOEXEC, SOCKET_FD + 1);
}

/* Kept for the life of the process. */
static int shared_image(void)
{
    static GMutex lock;
    static Fd image = -1;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    if (image < 0)
        image = load_image();
    return image;
}

/* Returns an errno, as the posix_spawn family does. */
static int spawn_image(int image, char *const *arguments, int socket, pid_t *pid)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", image);
    posix_spawn_file_actions_t actions;
    int result = posix_spawn_file_actions_init(&actions);
    if (result != 0)
        return result;
    result = posix_spawn_file_actions_adddup2(&actions, socket, SOCKET_FD);
    for (int fd = 0; fd < SOCKET_FD && result == 0; fd++)
        result = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (result == 0)
        result = posix_spawn(pid, path, &actions, NULL, arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

static bool spawn(Box *box, char *const *layout, GError **error)
{
    int image = shared_image(), ends[2];
    if (image < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, ERROR_FAILED, "Cannot prepare the sandbox's zygote: %s", g_strerror(errno));
    box->socket = ends[0];
    g_auto(Fd) theirs = ends[1];
    int result = spawn_image(image, layout, theirs, &box->keeper);
    if (result == 0 && (box->keeper_fd = pidfd_open(box->keeper, 0)) < 0)
        result = errno;
    if (result != 0)
        return fail(error, ERROR_FAILED, "Cannot start the sandbox's zygote: %s", g_strerror(result));
    return true;
}

Box *box_new(char *const *layout, uid_t uid, const CgroupHome *home, const char *hidden, GError **error)
{
    g_autoptr(Box) box = g_new(Box, 1);
    *box = (Box){.keeper_fd = -1, .socket = -1, .proc = -1, .scratch = -1};
    g_autofree Setup *setup = g_new0(Setup, 1);
    setup->uid = uid;
    g_strlcpy(setup->hidden_from_warm_parent, hidden ?: "", sizeof setup->hidden_from_warm_parent);
    if (!filter_fill(setup, error))
        return NULL;
    if (!spawn(box, layout, error))
        return NULL;
    int fds[MAX_PASSED_FDS] = {0};
    size_t fd_count = 0;
    if (home) {
        box->group = cgroup_new(home, error);
        if (!box->group)
            return NULL;
        fd_count = cgroup_describe(box->group, setup, fds);
    }
    if (!box_send(box, setup, sizeof *setup, fds, fd_count, error))
        return NULL;
    /* The zygote answers once the box is ready. */
    if (!box_receive(box, &(Reply){0}, &box->proc, error))
        return NULL;
    return g_steal_pointer(&box);
}

void box_free(Box *box)
{
    fd_clear(&box->scratch);
    fd_clear(&box->proc);
    fd_clear(&box->keeper_fd);
    /* Closing would not do while a forked copy of this process has the socket too. */
    if (box->socket >= 0 && shutdown(box->socket, SHUT_RDWR) != 0)
        g_debug("Cannot hang up on the zygote: %s", g_strerror(errno));
    fd_clear(&box->socket);
    if (box->keeper > 0 && TEMP_FAILURE_RETRY(waitpid(box->keeper, NULL, 0)) < 0)
        g_debug("Cannot wait for the zygote: %s", g_strerror(errno));
    g_clear_pointer(&box->group, cgroup_free);
    g_free(box->warm.key);
    g_free(box);
}

bool box_check_undisturbed(const Box *box, const SandboxReport *report, GError **error)
{
    /* A runtime that catches the signal exits with 128 more than its number. */
    int signal = report->signal ?: report->exit_code - 128;
    bool suspect = !report->hit && (signal == SIGTERM || signal == SIGKILL);
    int ended = TEMP_FAILURE_RETRY(poll(&(struct pollfd){box->keeper_fd, POLLIN}, 1, suspect ? KEEPER_LAG_MS : 0));
    if (ended < 0)
        return fail_errno(error, "Cannot look at the sandbox's keeper");
    if (ended)
        return fail(error, ERROR_FAILED, "The sandbox was sent a signal from outside.");
    return true;
}

bool box_send(Box *box, const void *packet, size_t size, const int *fds, size_t fd_count, GError **error)
{
    if (!packet_send(box->socket, packet, size, fds, fd_count))
        return fail(error, ERROR_FAILED, "Cannot reach the sandbox's zygote: %s", g_strerror(errno));
    return true;
}

bool box_receive(Box *box, Reply *reply, Fd *fd, GError **error)
{
    int fds[MAX_PASSED_FDS];
    ssize_t size = packet_receive(box->socket, reply, sizeof *reply, fds);
    if (size <= 0)
        return fail(error, ERROR_FAILED, "Lost the sandbox's zygote: %s", size ? g_strerror(errno) : "it was killed");
    if (fd)
        *fd = fds[0];
    if (reply->error != 0)
        return fail(error, ERROR_FAILED, "The sandbox cannot %s: %s", reply->step, g_strerror(reply->error));
    return true;
}
